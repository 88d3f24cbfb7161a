// Matrices, Gaussians and mixtures as a scenario writes them. After a fault the result is empty or unusable.
#pragma once

#include "document.hpp"
#include "filterbench/gaussians.hpp"

namespace filterbench::host {

/// A list of rows, or one number.
Matrix read_matrix(const Json& value, const Place& place, Faults& faults);

/// A covariance (of zero mean), {"mean", "covariance"} or {"weights", "means", "covariances"}.
Gaussians read_mixture(const Json& value, const Place& place, Faults& faults);

}  // namespace filterbench::host
