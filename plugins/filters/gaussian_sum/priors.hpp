// Gaussian sums that stand in for a system's prior.
#pragma once

#include "filterbench/system.hpp"

namespace filterbench {

/// The one Gaussian with a mixture's mean and covariance.
Gaussian collapse(const Gaussians& mixture, Periods periods);

/// Equal components that cover a circle evenly.
Gaussians cover_circle(double period, int components);

}  // namespace filterbench
