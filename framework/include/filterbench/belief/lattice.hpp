// A regular grid of one or two dimensions, sheared so that it can lie along a tilted density.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "filterbench/algebra/maths.hpp"

namespace filterbench {

/// Lagrange weights of the `Taps` nodes around a point that lies `fraction` past node Taps / 2 - 1. They
/// reproduce polynomials of degree Taps - 1.
template <int Taps, class T>
std::array<T, Taps> lagrange_weights(const T& fraction) {
  std::array<T, Taps> weights;
#pragma GCC unroll 8
  for (int i = 0; i < Taps; ++i) {
    T numerator = 1.0;
    double denominator = 1;
#pragma GCC unroll 8
    for (int j = 0; j < Taps; ++j) {
      if (j == i) continue;
      numerator *= fraction + (0.5 * Taps - 1 - j);
      denominator *= i - j;
    }
    weights[i] = numerator * (1 / denominator);
  }
  return weights;
}

/// Node (i, j) is at x = origin[0] + i spacing[0] and y = origin[1] + j spacing[1] + shear (x - origin[0]),
/// and is number j points[0] + i. In one dimension points[1] is 1.
struct Lattice {
  int dimension = 1;
  std::array<int, 2> points{1, 1};
  std::array<double, 2> origin{}, spacing{1, 1};
  double shear = 0;
  std::array<Period, 2> periods{};
  std::array<bool, 2> closed{};  ///< the axis runs round its whole period

  [[nodiscard]] int nodes() const { return points[0] * points[1]; }
  [[nodiscard]] double cell_volume() const { return spacing[0] * spacing[1]; }

  /// A point's place in cells. Of an angle's equivalents it takes the one nearest to the middle.
  template <class T>
  [[nodiscard]] std::array<T, 2> locate(const T& x, const T& y) const {
    const auto cells = [&](int axis, const T& offset) {
      const double middle = 0.5 * (points[axis] - 1);
      return wrap(offset - middle * spacing[axis], periods[axis]) * (1 / spacing[axis]) + middle;
    };
    const T i = cells(0, x - origin[0]);
    return {i, cells(1, y - origin[1] - shear * spacing[0] * i)};
  }

  /// The index along `axis` that `index` stands for, or -1 beyond an open end.
  [[nodiscard]] int fold(int axis, int index) const {
    const int count = points[axis];
    if (index >= 0 && index < count) return index;
    return closed[axis] ? (index % count + count) % count : -1;
  }

  /// Cubic interpolation of `value(node)` at a place given in cells. Beyond the ends it gives `outside`.
  [[nodiscard]] double interpolate(std::array<double, 2> place, double outside, auto value) const {
    std::array<int, 2> first{};
    std::array<std::array<double, 4>, 2> weights{{{1}, {1}}};
    for (int axis = 0; axis < dimension; ++axis) {
      const bool inside = place[axis] > -1 && place[axis] < points[axis];
      if (!inside) return outside;
      first[axis] = static_cast<int>(std::floor(place[axis])) - 1;
      if (!closed[axis]) first[axis] = std::clamp(first[axis], 0, points[axis] - 4);
      weights[axis] = lagrange_weights<4>(place[axis] - (first[axis] + 1));
    }
    double total = 0;
    for (int j = 0; j < (dimension == 1 ? 1 : 4); ++j) {
      const int row = fold(1, first[1] + j) * points[0];
      for (int i = 0; i < 4; ++i) total += weights[1][j] * weights[0][i] * value(row + fold(0, first[0] + i));
    }
    return total;
  }
};

/// Round-off makes a grid's density meaningless this many nats below its peak; it is held there.
inline constexpr double grid_depth = 45;

}  // namespace filterbench
