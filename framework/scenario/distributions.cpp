#include "distributions.hpp"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <numeric>

#include "fields.hpp"
#include "filterbench/eigen.hpp"
#include "formulas.hpp"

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

/// A part of a parameter. Null if the parameter has none.
struct Part {
  const Json* value = nullptr;
  Place place{};
  std::string path{};  ///< from the parameter's name

  Part operator[](const std::string& key) const { return {&value->at(key), place / key, path + "/" + key}; }
  Part operator[](std::size_t i) const { return {&value->at(i), place / i, path + "/" + std::to_string(i)}; }
};

struct TermParts {
  Part weight, mean, covariance;
  bool is_diagonal = false;
};

bool has_exactly(const Part& object, const std::vector<std::string>& keys, Faults& faults) {
  const int before = faults.count();
  check_fields(*object.value, object.place, {}, keys, faults);
  for (const std::string& key : keys) {
    if (!object.value->contains(key)) faults.add(object.place / key, "is missing");
  }
  return faults.count() == before;
}

TermParts term_of(const Part& weight, const Part& mean, const Part& covariance, Faults& faults) {
  if (covariance.value->is_object() && has_exactly(covariance, {"diagonal"}, faults))
    return {weight, mean, covariance["diagonal"], true};
  return {weight, mean, covariance, *covariance.value == 0};  // 0 is the same in any form and size
}

std::vector<TermParts> weighted_terms(const Part& mixture, Faults& faults) {
  if (!has_exactly(mixture, {"weights", "means", "covariances"}, faults)) return {};
  const Part weights = mixture["weights"], means = mixture["means"], covariances = mixture["covariances"];
  const std::size_t count = weights.value->size();
  if (count == 0 || weights.value->is_object()) {
    faults.add(weights.place, "must be a list of numbers, not " + excerpt(*weights.value));
    return {};
  }
  for (const Part* list : {&means, &covariances}) {
    if (list->value->is_array() && list->value->size() == count) continue;
    faults.add(list->place, fmt::format("must list {} entries, one for each weight", count));
    return {};
  }
  std::vector<TermParts> terms;
  for (std::size_t i = 0; i < count; ++i)
    terms.push_back(
        term_of(weights.value->is_array() ? weights[i] : weights, means[i], covariances[i], faults));
  return terms;
}

/// Where the terms lie in any form of mixture.
std::vector<TermParts> terms_in(const Part& mixture, Faults& faults) {
  const Json& value = *mixture.value;
  if (value.contains("weights") || value.contains("means")) return weighted_terms(mixture, faults);
  if (!value.is_object() || value.contains("diagonal")) return {term_of({}, {}, mixture, faults)};
  if (!value.contains("mean") && !value.contains("covariance")) {
    faults.add(mixture.place, R"(must be a matrix, {"diagonal": ...}, {"mean": ..., "covariance": ...} or )"
                              R"({"weights": ..., "means": ..., "covariances": ...}, not )" +
                                  excerpt(value));
    return {};
  }
  if (!has_exactly(mixture, {"mean", "covariance"}, faults)) return {};
  return {term_of({}, mixture["mean"], mixture["covariance"], faults)};
}

/// The first that the terms state, or else `size`.
int size_of(const std::vector<TermParts>& terms, int size) {
  for (const TermParts& term : terms) {
    for (const Json* part : {term.mean.value, term.covariance.value}) {
      if (part != nullptr && part->is_array()) return static_cast<int>(part->size());
    }
    if (!term.is_diagonal) return 1;
  }
  return size;
}

Covariance read_covariance(const TermParts& term, int size, Faults& faults) {
  const auto& [value, place, path] = term.covariance;
  if (term.is_diagonal) {
    return value->is_number() ? Covariance::scalar(size, value->get<double>())
                              : Covariance::diagonal(read_numbers(*value, place, faults));
  }
  Matrix matrix = read_matrix(*value, place, faults);
  if (matrix.rows != matrix.columns)
    faults.add(place,
               fmt::format("is not a covariance: it is {} x {}, not square", matrix.rows, matrix.columns));
  return matrix;
}

Gaussian read_term(const TermParts& term, int size, Faults& faults) {
  const int before = faults.count();
  Gaussian gaussian{1, std::vector<double>(size), read_covariance(term, size, faults)};
  if (const Json* weight = term.weight.value; weight != nullptr && weight->is_number()) {
    gaussian.weight = *weight;
  } else if (weight != nullptr) {
    faults.add(term.weight.place, "must be a number, not " + excerpt(*weight));
  }
  if (const Json* mean = term.mean.value; mean != nullptr)
    gaussian.mean = mean->is_number() ? std::vector(size, mean->get<double>())
                                      : read_numbers(*mean, term.mean.place, faults);
  if (faults.count() > before) return gaussian;
  if (std::ssize(gaussian.mean) != size) {
    faults.add(term.mean.place, "must have as many coordinates as the first mean");
  } else if (gaussian.covariance.rows != size) {
    faults.add(term.covariance.place,
               fmt::format("is {0} x {0}, but the mean has {1} coordinates", gaussian.covariance.rows, size));
  }
  return gaussian;
}

/// Why it is no covariance; or nothing, once any harm from rounding to five digits is undone. It is judged on
/// its correlations, so that units do not matter, and they are scaled down just enough, so that the variances
/// stay as they were written.
std::string repair(Covariance& covariance) {
  constexpr double exact = 1e-9, rounding = 1e-4;
  const int n = covariance.rows;
  Eigen::VectorXd variances(n);
  for (int i = 0; i < n; ++i) variances[i] = std::as_const(covariance)(i, i);
  if (variances.minCoeff() < 0) return "it has a negative variance";
  if (covariance.is_diagonal()) return "";

  Eigen::Map<RowMatrix> entries(covariance.values.data(), n, n);
  const Eigen::VectorXd scale = variances.cwiseMax(1e-300).array().rsqrt();
  Eigen::MatrixXd correlation = scale.asDiagonal() * entries * scale.asDiagonal();
  const double asymmetry = (correlation - correlation.transpose()).cwiseAbs().maxCoeff();
  if (asymmetry > 2 * rounding) return "it is not symmetric";
  correlation = 0.5 * (correlation + correlation.transpose()).eval();
  const double least =
      Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(correlation, Eigen::EigenvaluesOnly).eigenvalues()[0];
  if (!(least >= -n * rounding)) return "it is not positive semidefinite; its correlations are too strong";
  if (asymmetry <= exact && least >= -exact) return "";
  entries = 0.5 / (1 - std::min(least, 0.0)) * (entries + entries.transpose()).eval();
  entries.diagonal() = variances;
  return "";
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

Gaussians read_mixture(const Json& value, const Place& place, Faults& faults, int size) {
  const int before = faults.count();
  const std::vector<TermParts> terms = terms_in({&value, place}, faults);
  if (faults.count() > before) return {};
  size = size_of(terms, size);
  Gaussians mixture;
  for (const TermParts& term : terms) mixture.push_back(read_term(term, size, faults));
  return faults.count() > before ? mixture : check_mixture(std::move(mixture), value, place, faults);
}

std::vector<FormulaTerm> read_formula_mixture(const Json& value, const Place& place, const std::string& name,
                                              Faults& faults) {
  const auto formula = [&](const Part& part, const char* otherwise) {
    return part.value != nullptr ? formula_of(*part.value, part.path) : Formula{otherwise, name};
  };
  std::vector<FormulaTerm> terms;
  for (const TermParts& term : terms_in({&value, place, name}, faults)) {
    terms.push_back({formula(term.weight, "1"), formula(term.mean, "0"), formula(term.covariance, "0"),
                     term.is_diagonal});
  }
  return terms;
}

Gaussians check_mixture(Gaussians numbers, const Json& value, const Place& place, Faults& faults) {
  const double total =
      std::transform_reduce(numbers.begin(), numbers.end(), 0.0, std::plus(), std::mem_fn(&Gaussian::weight));
  if (std::ranges::min_element(numbers, {}, &Gaussian::weight)->weight < 0 || std::abs(total - 1) > 1e-3)
    faults.add(place / "weights", "must be at least 0 and sum to 1");
  const std::vector<TermParts> terms = terms_in({&value, place}, faults);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    numbers[i].weight /= total;
    if (const std::string reason = repair(numbers[i].covariance); !reason.empty())
      faults.add(terms.at(i).covariance.place, "is not a covariance: " + reason);
  }
  return numbers;
}

}  // namespace filterbench::host
