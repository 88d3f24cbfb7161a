// Vector algebra on the rows of a block whose padding is zero.
#pragma once

#include "filterbench/algebra/sweep.hpp"

namespace filterbench::ensemble {

inline double dot(ConstBlock block, int i, int j) {
  Pack total = 0.0;
  sweep(block.columns, [&](Cursor at) { total += at.load(block, i) * at.load(block, j); });
  return sum_of_lanes(total);
}

/// Adds a multiple of a row of `from` to a row of `to`.
inline void add_multiple(double multiple, ConstBlock from, int from_row, Block to, int to_row) {
  sweep(to.columns, [&](Cursor at) { at.add(to, to_row, multiple * at.load(from, from_row)); });
}

inline void scale(Block block, int row, double factor) {
  sweep(block.columns, [&](Cursor at) { at.store(block, row, factor * at.load(block, row)); });
}

/// Subtracts a row's mean, which it returns, and clears the padding.
inline double centre(Block block, int row) {
  const double mean =
      sum_columns(block.columns, [&](int c) { return Cursor{c}.load(block, row); }) / block.columns;
  sweep(block.columns, [&](Cursor at) {
    at.store(block, row, select(Pack::columns(at.column) < block.columns, at.load(block, row) - mean, 0.0));
  });
  return mean;
}

}  // namespace filterbench::ensemble
