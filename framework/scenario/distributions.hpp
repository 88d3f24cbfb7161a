// Matrices, Gaussians and mixtures as a scenario writes them. After a fault the result is empty or unusable.
#pragma once

#include "document.hpp"
#include "filterbench/parameters.hpp"

namespace filterbench::host {

/// A list of rows, or one number.
Matrix read_matrix(const Json& value, const Place& place, Faults& faults);

/// A covariance (of zero mean), {"mean", "covariance"} or {"weights", "means", "covariances"}. A covariance
/// is a matrix or {"diagonal"}. One number stands for a whole mean or diagonal; if all do, there are `size`
/// coordinates.
Gaussians read_mixture(const Json& value, const Place& place, Faults& faults, int size = 1);

/// The same forms, with formulas for numbers. `name` is the parameter's.
std::vector<FormulaTerm> read_formula_mixture(const Json& value, const Place& place, const std::string& name,
                                              Faults& faults);

/// Checks the `numbers` of the mixture that `value` describes, and repairs what rounding has done to them.
Gaussians check_mixture(Gaussians numbers, const Json& value, const Place& place, Faults& faults);

}  // namespace filterbench::host
