// Plain descriptions of matrices and Gaussian mixtures, as a scenario states them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace filterbench {

inline bool are_zero(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return value == 0; });
}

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

/// A symmetric matrix that stores no more than it must, so that 10,000 variances cost 10,000 numbers.
struct Covariance {
  int rows = 0;
  std::vector<double> values;  ///< one variance for all, a variance for each row, or every entry

  Covariance() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  Covariance(Matrix matrix) : rows(matrix.rows), values(std::move(matrix.values)) {}

  static Covariance scalar(int size, double variance) { return {size, {variance}}; }
  static Covariance diagonal(std::vector<double> variances) {
    const auto size = static_cast<int>(variances.size());
    return {size, std::move(variances)};
  }

  /// Whether it is stored that way.
  [[nodiscard]] bool is_diagonal() const { return std::ssize(values) <= std::max(rows, 1); }

  double operator()(int row, int column) const {
    return is_diagonal() && row != column ? 0 : values[place(row, column)];
  }

  /// Makes room for the entry first.
  double& operator()(int row, int column) {
    if (std::ssize(values) < rows) values = std::vector(rows, values[0]);
    if (is_diagonal() && row != column) values = dense().values;
    return values[place(row, column)];
  }

  [[nodiscard]] Matrix dense() const {
    Matrix matrix(rows, rows);
    if (!is_diagonal()) matrix.values = values;
    for (int i = 0; i < rows; ++i) matrix(i, i) = (*this)(i, i);
    return matrix;
  }

 private:
  Covariance(int size, std::vector<double> stored) : rows(size), values(std::move(stored)) {}

  [[nodiscard]] std::size_t place(std::size_t row, std::size_t column) const {
    return values.size() == 1 ? 0 : is_diagonal() ? row : row * rows + column;
  }
};

struct Gaussian {
  double weight = 1;
  std::vector<double> mean;
  Covariance covariance;
};

/// A mixture. Its weights sum to 1.
using Gaussians = std::vector<Gaussian>;

inline Gaussians zero_mean(Covariance covariance) {
  Gaussians mixture;
  mixture.push_back({1, std::vector<double>(covariance.rows), std::move(covariance)});
  return mixture;
}

/// Independent noises with these standard deviations.
inline Gaussians white_noise(std::vector<double> deviations) {
  for (double& deviation : deviations) deviation *= deviation;
  return zero_mean(Covariance::diagonal(std::move(deviations)));
}

}  // namespace filterbench
