// Eigen views of the SDK's blocks and matrices, for work on one episode at a time.
#pragma once

#include <Eigen/Core>

#include "filterbench/block.hpp"
#include "filterbench/gaussians.hpp"

namespace filterbench {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A row per coordinate and a column per point, as in the block.
template <class Number>
auto as_matrix(View<Number> block) {
  using Target = std::conditional_t<std::is_const_v<Number>, const RowMatrix, RowMatrix>;
  return Eigen::Map<Target, 0, Eigen::OuterStride<>>(block.data, block.rows, block.columns,
                                                     Eigen::OuterStride<>(block.stride));
}

inline auto as_matrix(const Matrix& matrix) {
  return Eigen::Map<const RowMatrix>(matrix.values.data(), matrix.rows, matrix.columns);
}

inline RowMatrix as_matrix(const Covariance& covariance) { return as_matrix(covariance.dense()); }

}  // namespace filterbench
