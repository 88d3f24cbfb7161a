// The gain in one dimension, from the exact formula K = -(1 / rho) times the integral of (c - mean c) rho,
// with fitted densities in place of rho.
#pragma once

#include "filterbench/eigen.hpp"
#include "line_densities.hpp"

namespace filterbench {

class LineGain {
 public:
  explicit LineGain(const Eigen::VectorXd& x);

  /// The places of the nodes on which forcings and gains are tabulated.
  [[nodiscard]] LineValues nodes() const {
    return origin_ + spacing_ * LineValues::LinSpaced(0, line_nodes - 1);
  }
  /// Values given at the points, averaged near each node. Gaps are bridged, and the ends held.
  [[nodiscard]] LineValues tabulate(const Eigen::VectorXd& x, const Eigen::VectorXd& values) const;
  [[nodiscard]] LineValues solve(const LineValues& forcing) const;
  /// Under the best density, between the outermost points.
  [[nodiscard]] double mean_square(const LineValues& table) const;
  /// A table's value at `x`, or at the nearest point if `x` is beyond them all.
  [[nodiscard]] double read(const LineValues& table, double x) const;

 private:
  [[nodiscard]] LineValues spread(const Eigen::VectorXd& x, const Eigen::VectorXd& values) const;

  double low_, high_, origin_, spacing_;
  LineValues counts_;
  std::vector<LineDensity> densities_;
};

}  // namespace filterbench
