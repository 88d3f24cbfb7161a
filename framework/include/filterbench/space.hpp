// Where states and observations live: a product of lines, circles and rotations.
//
// Points are subtracted and moved only through their space, so that 359 degrees is near 1:
//
//   space.minus(a, b, deviation);     // the short way from b to a
//   space.plus(b, deviation, again);  // a, or a point that is equivalent to it
//
// Deviations, covariances and Jacobians live in the tangent space, where nothing is ever wrapped. A rotation
// is three coordinates, its rotation vector, and its deviations are small turns about its own axes. So a
// point and a deviation have the same size.
#pragma once

#include <string>
#include <vector>

#include "filterbench/algebra/rotation.hpp"
#include "filterbench/algebra/small.hpp"

namespace filterbench {

/// The three entries of an array from `first` on.
auto three_of(const auto& x, int first) {
  return Vector3<std::remove_cvref_t<decltype(x[0])>>{x[first], x[first + 1], x[first + 2]};
}

auto load_three(auto at, ConstBlock block, int first) {
  return load_rows(at, block.row_range(first, 3), Size<3>{});
}

struct Space {
  std::vector<std::string> names;
  std::vector<Period> periods;
  std::vector<std::string> units;  ///< empty where none is given
  std::vector<int> rotations;      ///< the first coordinate of each. Only states may have any

  Space() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  Space(std::vector<std::string> coordinates, std::vector<Period> angle_periods = {},
        std::vector<int> first_of_rotations = {})
      : names(std::move(coordinates)),
        periods(std::move(angle_periods)),
        units(names.size()),
        rotations(std::move(first_of_rotations)) {
    periods.resize(names.size());
  }

  /// `x1`, `x2`, ...
  static Space numbered(const std::string& prefix, int count) {
    std::vector<std::string> names;
    for (int i = 1; i <= count; ++i) names.push_back(prefix + std::to_string(i));
    return {names};
  }

  [[nodiscard]] int size() const { return static_cast<int>(names.size()); }
  [[nodiscard]] bool is_curved() const { return !rotations.empty(); }
  [[nodiscard]] bool is_in_rotation(int coordinate) const {
    return std::ranges::any_of(rotations,
                               [&](int first) { return first <= coordinate && coordinate < first + 3; });
  }

  /// The coordinate of this name, or those of the group: "q" finds "q[0]", "q[1]" and "q[2]".
  [[nodiscard]] std::vector<int> find(const std::string& name) const {
    std::vector<int> found;
    for (int i = 0; i < size(); ++i) {
      if (names[i].starts_with(name) && (names[i].size() == name.size() || names[i][name.size()] == '['))
        found.push_back(i);
    }
    return found;
  }

  // On arrays of `n` numbers of any kind, in place:

  /// Moves the point `x` by a deviation.
  void add(auto n, auto& x, const auto& deviation) const {
    combine(
        n, x, deviation, [](const auto& a, const auto& b, int) { return a + b; },
        [](const auto& a, const auto& b) { return rotation_plus(a, b); });
  }

  /// Turns the point `x` into its deviation from `origin`.
  void subtract(auto n, auto& x, const auto& origin) const {
    combine(
        n, x, origin, [&](const auto& a, const auto& b, int i) { return wrap(a - b, periods[i]); },
        [](const auto& a, const auto& b) { return rotation_minus(a, b); });
  }

  // On blocks. The columns of `origin` repeat, as a step's inputs do. `out` may be the other argument.

  template <Pass pass = forward>
  void plus(ConstBlock origin, ConstBlock deviation, Block out) const {
    over<pass>(origin, deviation, out, [&](auto& from, auto& x) {
      add(Size<dynamic>{size()}, from, x);
      std::swap(from, x);
    });
  }

  template <Pass pass = forward>
  void minus(ConstBlock x, ConstBlock origin, Block out) const {
    over<pass>(origin, x, out,
               [&](auto& from, auto& point) { subtract(Size<dynamic>{size()}, point, from); });
  }

  /// To the chart about `origin`, where a rotation's coordinates are the origin's plus its deviation from it.
  /// There, whatever is written for lines and circles holds for rotations too.
  template <Pass pass = forward>
  void to_chart(ConstBlock origin, ConstBlock x, Block out) const {
    over_rotations<pass>(origin, x, out, [](const auto& from, const auto& rotation) {
      return add_scaled(from, 1.0, rotation_minus(rotation, from));
    });
  }

  template <Pass pass = forward>
  void from_chart(ConstBlock origin, ConstBlock x, Block out) const {
    over_rotations<pass>(origin, x, out, [](const auto& from, const auto& charted) {
      return rotation_plus(from, add_scaled(charted, -1.0, from));
    });
  }

 private:
  void combine(auto n, auto& a, const auto& b, auto of_coordinates, auto of_rotations) const {
    int i = 0;
    if constexpr (n.fixed == dynamic || n.fixed >= 3) {
      for (const int first : rotations) {
        for (; i < first; ++i) a[i] = of_coordinates(a[i], b[i], i);
        for (const auto& entry : of_rotations(three_of(a, first), three_of(b, first))) a[i++] = entry;
      }
    }
    for (; i < n; ++i) a[i] = of_coordinates(a[i], b[i], i);
  }

  /// `change(origin, x)` works in place on the arrays of each pack of columns.
  template <Pass pass>
  void over(ConstBlock origin, ConstBlock x, Block out, auto change) const {
    const Size<dynamic> n{size()};
    const int width = std::min(padded(origin.columns), padded(x.columns));
    sweep<pass>(padded(x.columns) / std::max(width, 1), width, [&](auto at, auto at_origin) {
      auto from = load_rows(at_origin, origin, n), point = load_rows(at, x, n);
      change(from, point);
      store_rows(at, out, n, point);
    });
  }

  template <Pass pass>
  void over_rotations(ConstBlock origin, ConstBlock x, Block out, auto changed) const {
    over<pass>(origin, x, out, [&](const auto& from, auto& point) {
      for (const int first : rotations)
        std::ranges::copy(changed(three_of(from, first), three_of(point, first)), &point[first]);
    });
  }
};

}  // namespace filterbench
