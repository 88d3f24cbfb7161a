// Smooth densities fitted to a histogram, each with the evidence for it.
#pragma once

#include <Eigen/Core>
#include <vector>

namespace filterbench {

inline constexpr int line_nodes = 256;
using LineValues = Eigen::Array<double, line_nodes, 1>;

struct LineDensity {
  LineValues masses;
  double evidence;  ///< the log likelihood, less a charge per parameter somewhat above Akaike's
};

/// Gaussian mixtures, which suit separate modes, and penalised log-splines, which suit skewed and heavy
/// tails.
std::vector<LineDensity> fit_line_densities(const LineValues& counts);

}  // namespace filterbench
