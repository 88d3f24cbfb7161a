#include "distributions.hpp"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <numeric>

#include "fields.hpp"
#include "filterbench/eigen.hpp"

namespace filterbench::host {
namespace {

std::vector<double> read_numbers(const Json& value, const Place& place, Faults& faults) {
  if (value.is_number()) return {value.get<double>()};
  if (value.is_array() && !value.empty() &&
      std::all_of(value.begin(), value.end(), std::mem_fn(&Json::is_number)))
    return value;
  faults.add(place, "must be a list of numbers, not " + excerpt(value));
  return {};
}

/// Judged on the correlations, so that the units of the coordinates do not matter.
std::string why_not_a_covariance(const Matrix& matrix) {
  if (matrix.rows != matrix.columns)
    return fmt::format("it is {} x {}, not square", matrix.rows, matrix.columns);
  const auto entries = as_matrix(matrix);
  if (entries.diagonal().minCoeff() < 0) return "it has a negative variance";
  const Eigen::VectorXd scale = entries.diagonal().cwiseMax(1e-300).array().rsqrt();
  const Eigen::MatrixXd correlation = scale.asDiagonal() * entries * scale.asDiagonal();
  if ((correlation - correlation.transpose()).cwiseAbs().maxCoeff() > 1e-9) return "it is not symmetric";
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> spectrum(correlation, Eigen::EigenvaluesOnly);
  return spectrum.eigenvalues()[0] >= -1e-9
             ? ""
             : "it is not positive semidefinite; its correlations are too strong";
}

Matrix read_covariance(const Json& value, const Place& place, Faults& faults) {
  Matrix matrix = read_matrix(value, place, faults);
  const std::string reason = matrix.rows == 0 ? "" : why_not_a_covariance(matrix);
  if (!reason.empty()) faults.add(place, "is not a covariance: " + reason);
  return matrix;
}

Gaussian read_gaussian(const Json& mean, const Place& mean_place, const Json& covariance,
                       const Place& covariance_place, Faults& faults) {
  const int before = faults.count();
  Gaussian gaussian{1, read_numbers(mean, mean_place, faults),
                    read_covariance(covariance, covariance_place, faults)};
  if (faults.count() == before && std::ssize(gaussian.mean) != gaussian.covariance.rows) {
    faults.add(covariance_place, fmt::format("is {0} x {0}, but the mean has {1} coordinates",
                                             gaussian.covariance.rows, gaussian.mean.size()));
  }
  return gaussian;
}

bool has_exactly(const Json& value, const Place& place, const std::vector<std::string>& keys,
                 Faults& faults) {
  const int before = faults.count();
  check_fields(value, place, {}, keys, faults);
  for (const std::string& key : keys) {
    if (!value.contains(key)) faults.add(place / key, "is missing");
  }
  return faults.count() == before;
}

Gaussians read_weighted(const Json& value, const Place& place, Faults& faults) {
  const std::vector<double> weights = read_numbers(value["weights"], place / "weights", faults);
  if (weights.empty()) return {};
  const double total = std::reduce(weights.begin(), weights.end());
  if (std::ranges::min(weights) < 0 || std::abs(total - 1) > 1e-3)
    faults.add(place / "weights", "must be at least 0 and sum to 1");
  for (const char* key : {"means", "covariances"}) {
    if (value[key].is_array() && value[key].size() == weights.size()) continue;
    faults.add(place / key, fmt::format("must list {} entries, one for each weight", weights.size()));
    return {};
  }
  Gaussians mixture;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    mixture.push_back(read_gaussian(value["means"][i], place / "means" / i, value["covariances"][i],
                                    place / "covariances" / i, faults));
    mixture.back().weight = weights[i] / total;
    if (mixture.back().mean.size() != mixture[0].mean.size())
      faults.add(place / "means" / i, "must have as many coordinates as the first mean");
  }
  return mixture;
}

}  // namespace

Matrix read_matrix(const Json& value, const Place& place, Faults& faults) {
  if (value.is_number()) return Matrix::diagonal({value.get<double>()});
  if (!value.is_array() || value.empty() || !value[0].is_array()) {
    faults.add(place, "must be a matrix, a list of rows such as [[1, 0], [0, 1]], not " + excerpt(value));
    return {};
  }
  Matrix matrix;
  matrix.columns = static_cast<int>(value[0].size());
  for (const Json& entries : value) {
    const std::vector<double> row = read_numbers(entries, place / matrix.rows, faults);
    if (row.empty()) return {};
    if (std::ssize(row) != matrix.columns) {
      faults.add(place / matrix.rows,
                 fmt::format("has {} entries, but the first row has {}", row.size(), matrix.columns));
      return {};
    }
    matrix.values.insert(matrix.values.end(), row.begin(), row.end());
    ++matrix.rows;
  }
  return matrix;
}

Gaussians read_mixture(const Json& value, const Place& place, Faults& faults) {
  if (!value.is_object()) return zero_mean(read_covariance(value, place, faults));
  if (value.contains("weights") || value.contains("means")) {
    return has_exactly(value, place, {"weights", "means", "covariances"}, faults)
               ? read_weighted(value, place, faults)
               : Gaussians{};
  }
  if (!has_exactly(value, place, {"mean", "covariance"}, faults)) return {};
  return {read_gaussian(value["mean"], place / "mean", value["covariance"], place / "covariance", faults)};
}

}  // namespace filterbench::host
