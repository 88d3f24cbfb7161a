#include "interpolation.hpp"

namespace filterbench::grid {
namespace {

/// The nodes and weights that interpolate along one axis, at a pack of places given in cells.
class Interpolant {
 public:
  Interpolant(const Lattice& lattice, int axis, Pack place) : lattice_(lattice), axis_(axis) {
    const Pack whole = floor(select(abs(place) < 1e9, place, 1e9));
    below_ = whole.values();
    shares_ = lagrange_weights<count>(place - whole);
  }

  /// `value(index, lane)` is what a lane interpolates between.
  [[nodiscard]] Pack of(auto value) const {
    std::array<std::array<double, Pack::lanes>, count> values;
    for (int lane = 0; lane < Pack::lanes; ++lane) {
      const int first = static_cast<int>(below_[lane]) - (count / 2 - 1);
      if (first >= 0 && first + count <= lattice_.points[axis_]) {
        repeat(Size<count>{}, [&](int k) { values[k][lane] = value(first + k, lane); });
        continue;
      }
      for (int k = 0; k < count; ++k) {
        const int index = lattice_.fold(axis_, first + k);
        values[k][lane] = index < 0 ? 0 : value(index, lane);
      }
    }
    Pack total = 0.0;
    repeat(Size<count>{}, [&](int k) { total += shares_[k] * Pack::load_unaligned(values[k].data()); });
    return total;
  }

 private:
  static constexpr int count = 6;
  const Lattice& lattice_;
  int axis_;
  std::array<double, Pack::lanes> below_{};
  std::array<Pack, count> shares_{};
};

}  // namespace

/// The columns of both lattices are upright, so each column of `to` is found on the rows of `from` first.
void interpolate(const Lattice& from, ConstBlock values, const Lattice& to, Block out) {
  thread_local Buffer storage;
  const Block columns = storage.shape(from.points[1], Pack::lanes);
  for (int i = 0; i < to.points[0]; i += Pack::lanes) {
    const Pack offset = Pack::columns(i) * to.spacing[0], x = to.origin[0] + offset;
    const Pack bottom = to.origin[1] + to.shear * offset;
    const Interpolant along(from, 0, from.locate(x, bottom)[0]);
    for (int j = 0; j < from.points[1]; ++j)
      Cursor{0}.store(columns, j, along.of([&](int k, int) { return values(0, j * from.points[0] + k); }));
    for (int j = 0; j < to.points[1]; ++j) {
      const Pack found =
          to.dimension == 1
              ? Cursor{0}.load(columns, 0)
              : Interpolant(from, 1, from.locate(x, bottom + j * to.spacing[1])[1]).of([&](int k, int lane) {
                  return columns(k, lane);
                });
      std::copy_n(found.values().begin(), std::min(Pack::lanes, to.points[0] - i),
                  &out(0, j * to.points[0] + i));
    }
  }
}

}  // namespace filterbench::grid
