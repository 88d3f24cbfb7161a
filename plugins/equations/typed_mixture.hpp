// A covariance, Gaussian or mixture whose entries are formulas.
#pragma once

#include "formula_reader.hpp"

namespace filterbench::equations {

struct TypedTerm {
  Expression weight;
  Expressions mean;
  Expressions covariance;  ///< the variances, or else every entry of a symmetric matrix, row after row
  bool is_diagonal;
};

struct TypedMixture {
  std::vector<TypedTerm> terms;
  /// At the system's usual interval, and stored as the terms are. What depends on more than that is 0, and so
  /// are the covariances in its row and column.
  Gaussians usual;

  /// Each term's weight, mean and covariance.
  [[nodiscard]] Expressions entries() const;
};

/// Throws unless the mixture is valid as far as it is constant. `how` is that of the means and the variances.
TypedMixture read_mixture(FormulaReader& reader, const std::string& parameter, const Coordinates& coordinates,
                          const Entrywise& how);

}  // namespace filterbench::equations
