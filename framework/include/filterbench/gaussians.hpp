// Plain descriptions of matrices and Gaussian mixtures, as a scenario states them.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace filterbench {

struct Matrix {
  int rows = 0, columns = 0;
  std::vector<double> values;  ///< row after row

  Matrix() = default;
  Matrix(int row_count, int column_count)
      : rows(row_count), columns(column_count), values(static_cast<std::size_t>(rows) * columns) {}

  static Matrix diagonal(const std::vector<double>& entries) {
    const auto n = static_cast<int>(entries.size());
    Matrix result(n, n);
    for (int i = 0; i < n; ++i) result(i, i) = entries[i];
    return result;
  }

  double& operator()(int row, int column) { return values[static_cast<std::size_t>(row) * columns + column]; }
  double operator()(int row, int column) const {
    return values[static_cast<std::size_t>(row) * columns + column];
  }
  bool operator==(const Matrix&) const = default;
};

struct Gaussian {
  double weight = 1;
  std::vector<double> mean;
  Matrix covariance;
};

/// A mixture. Its weights sum to 1.
using Gaussians = std::vector<Gaussian>;

inline Gaussians zero_mean(Matrix covariance) {
  Gaussians mixture;
  mixture.push_back({1, std::vector<double>(covariance.rows), std::move(covariance)});
  return mixture;
}

/// Independent noises with these standard deviations.
inline Gaussians white_noise(std::vector<double> deviations) {
  for (double& deviation : deviations) deviation *= deviation;
  return zero_mean(Matrix::diagonal(deviations));
}

}  // namespace filterbench
