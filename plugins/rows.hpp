// Vector algebra on the rows of a block whose padding is zero.
#pragma once

#include "filterbench/algebra/small.hpp"

namespace filterbench::rows {

inline double dot(ConstBlock block, int i, int j) {
  Pack total = 0.0;
  sweep(block.columns, [&](Cursor at) { total += at.load(block, i) * at.load(block, j); });
  return sum_of_lanes(total);
}

/// Adds a multiple of a row of `from` to a row of `to`.
inline void add_multiple(double multiple, ConstBlock from, int from_row, Block to, int to_row) {
  sweep(to.columns, [&](Cursor at) { at.add(to, to_row, multiple * at.load(from, from_row)); });
}

/// Calls `body(first, count)` on runs of rows, where `count` is a constant. Working on several rows at once
/// hides the latency of their sums.
void in_groups(int first, int end, auto body) {
  constexpr int group = 4;
  for (; first + group <= end; first += group) body(first, Size<group>{});
  for (; first < end; ++first) body(first, Size<1>{});
}

/// Subtracts share (row . probe) pivot from every later row, and tells `visit(row, that dot product)`.
[[gnu::flatten]] void reflect_later_rows(Block block, int pivot, ConstBlock probe, double share, auto visit) {
  in_groups(pivot + 1, block.rows, [&](int first, auto count) {
    auto sums = zeros<Pack>(count);
    sweep(block.columns, [&](Cursor at) {
      repeat(count, [&](int k) { sums[k] += at.load(block, first + k) * at.load(probe, 0); });
    });
    repeat(count, [&](int k) {
      const double overlap = sum_of_lanes(sums[k]);
      visit(first + k, overlap);
      sums[k] = -share * overlap;
    });
    sweep(block.columns, [&](Cursor at) {
      const Pack along = at.load(block, pivot);
      repeat(count, [&](int k) { at.add(block, first + k, sums[k] * along); });
    });
  });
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

}  // namespace filterbench::rows
