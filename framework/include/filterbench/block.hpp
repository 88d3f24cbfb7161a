// Blocks: how numbers cross the plugin boundary.
//
// A block has one row per coordinate and one column per point. The points may be episodes, mixture
// components, particles or grid nodes. Rows are aligned and padded to whole vectors, so a loop over the
// columns needs no remainder; the padding holds unspecified values.
//
//   Buffer storage;
//   Block x = storage.shape(2, 500);  // 500 points in the plane
//   x(1, 7) = 0.5;                    // second coordinate of point 7
#pragma once

#include <algorithm>
#include <boost/align/aligned_allocator.hpp>
#include <cstddef>
#include <type_traits>
#include <vector>

namespace filterbench {

/// The widest vector that any plugin may use. Fixed, so that plugins built for different processors mix.
inline constexpr int max_lanes = 16;

constexpr int padded(int columns) { return (columns + max_lanes - 1) / max_lanes * max_lanes; }

/// A view that owns nothing. In a backward pass `adjoint` points to the derivative of the cost with respect
/// to each entry, in the same layout. Without it the entries count as constants.
template <class Number>
struct View {
  Number* data = nullptr;
  int rows = 0;
  int columns = 0;
  std::ptrdiff_t stride = 0;
  double* adjoint = nullptr;

  [[nodiscard]] Number* row(int index) const { return data + index * stride; }
  Number& operator()(int index, int column) const { return row(index)[column]; }
  [[nodiscard]] bool empty() const { return rows == 0; }

  [[nodiscard]] View row_range(int first, int count) const { return part(first * stride, count, columns); }
  /// `first` must be a multiple of `max_lanes`.
  [[nodiscard]] View column_range(int first, int count) const { return part(first, rows, count); }
  [[nodiscard]] View<double> adjoints() const { return {adjoint, rows, columns, stride}; }
  /// As the output of a backward pass, which stores no values.
  [[nodiscard]] View<double> adjoints_only() const { return {nullptr, rows, columns, stride, adjoint}; }

  operator View<const double>() const  // NOLINT(google-explicit-constructor): adds const, as pointers do
    requires(!std::is_const_v<Number>)
  {
    return {data, rows, columns, stride, adjoint};
  }

 private:
  [[nodiscard]] View part(std::ptrdiff_t offset, int new_rows, int new_columns) const {
    return {data + offset, new_rows, new_columns, stride, adjoint != nullptr ? adjoint + offset : nullptr};
  }
};

using Block = View<double>;
using ConstBlock = View<const double>;

inline void fill(Block block, double value) {
  for (int row = 0; row < block.rows; ++row) std::fill_n(block.row(row), padded(block.columns), value);
}

inline void copy(ConstBlock from, Block to) {
  for (int row = 0; row < from.rows; ++row) std::copy_n(from.row(row), padded(from.columns), to.row(row));
}

/// Sets every column of `to` to one column of `from`.
inline void broadcast(ConstBlock from, int column, Block to) {
  for (int row = 0; row < from.rows; ++row) fill(to.row_range(row, 1), from(row, column));
}

/// Storage for one block. It only ever grows, so reshaping it in a step loop allocates nothing.
class Buffer {
 public:
  Buffer() = default;
  Buffer(int rows, int columns) { shape(rows, columns); }

  /// The contents survive if the number of columns is unchanged. New storage starts at zero.
  Block shape(int rows, int columns) {
    rows_ = rows;
    columns_ = columns;
    // Rows a power of two apart would all compete for one cache set.
    stride_ = padded(columns) + (padded(columns) % 256 == 0 ? max_lanes : 0);
    if (values_.size() < size()) values_.resize(size());
    return block();
  }

  Block assign(ConstBlock from) {
    copy(from, shape(from.rows, from.columns));
    return block();
  }

  Block block() { return {values_.data(), rows_, columns_, stride_}; }
  [[nodiscard]] ConstBlock block() const { return {values_.data(), rows_, columns_, stride_}; }

  /// The block with adjoints attached and set to zero, ready for a backward pass.
  Block tracked() {
    adjoints_.assign(size(), 0.0);
    return {values_.data(), rows_, columns_, stride_, adjoints_.data()};
  }

 private:
  using Storage = std::vector<double, boost::alignment::aligned_allocator<double, 64>>;
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(rows_ * stride_); }

  Storage values_, adjoints_;
  int rows_ = 0, columns_ = 0;
  std::ptrdiff_t stride_ = 0;
};

}  // namespace filterbench
