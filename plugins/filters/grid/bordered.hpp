// A copy of a grid's values with a border, so that a stencil reads whole vectors at any node.
#pragma once

#include "filterbench/belief.hpp"

namespace filterbench::grid {

class Bordered {
 public:
  /// The border is `margin` nodes wide. It continues a closed axis, and holds `outside` beyond an open one.
  void assign(const Lattice& lattice, ConstBlock values, int margin, double outside) {
    lattice_ = lattice;
    margin_ = margin;
    const int length = lattice.points[0], rows = lattice.points[1];
    rows_ = storage_.shape(rows + 1, length + 2 * margin + 2 * Pack::lanes);
    fill(rows_.row_range(rows, 1), outside);
    for (int j = 0; j < rows; ++j) {
      const double* in = &values(0, j * length);
      double* out = &rows_(j, margin);
      std::copy_n(in, length, out);
      for (int i = 0; i < margin; ++i) {
        out[-1 - i] = lattice.closed[0] ? in[lattice.fold(0, -1 - i)] : outside;
        out[length + i] = lattice.closed[0] ? in[lattice.fold(0, length + i)] : outside;
      }
    }
  }

  /// Node (0, j), for any j. Two packs past the end of the border may be read, and hold unspecified values.
  [[nodiscard]] const double* row(int j) const {
    const int folded = lattice_.fold(1, j);
    return &rows_(folded < 0 ? lattice_.points[1] : folded, margin_);
  }

  /// Row j as it is seen from -Reach, ..., Reach nodes along an axis.
  template <int Reach>
  [[nodiscard]] std::array<const double*, 2 * Reach + 1> neighbours(int axis, int j) const {
    std::array<const double*, 2 * Reach + 1> shifted{};
    for (int k = -Reach; k <= Reach; ++k) shifted[k + Reach] = axis == 0 ? row(j) + k : row(j + k);
    return shifted;
  }

 private:
  Lattice lattice_;
  int margin_ = 0;
  Buffer storage_;
  Block rows_;
};

}  // namespace filterbench::grid
