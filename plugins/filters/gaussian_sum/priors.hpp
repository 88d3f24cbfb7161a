// Gaussian sums that stand in for a system's prior.
#pragma once

#include "filterbench/system.hpp"

namespace filterbench {

/// A mixture of `components` narrower Gaussians with nearly the prior's density and exactly its mean and
/// covariance. A prior that has as many components already, or more, is returned as it is.
Gaussians fit_prior(const Description& system, int components);

}  // namespace filterbench
