// The system that checks run on. It is the host's own, so that no plugin is trusted to judge another.
#pragma once

#include "filterbench/eigen.hpp"
#include "registry/plugin_spec.hpp"

namespace filterbench::host {

/// x' = F x + (u + known, 0...) + bend sin x and y = H x + bend sin x1, with process noise Q dt.
struct FixtureModel {
  Eigen::MatrixXd f, h, q, r;
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
  double bend = 0;
  bool steered = true;          ///< it has the control and the known input
  bool first_is_angle = false;  ///< the first state and the first channel, which f and h then wrap

  /// F = H = Q = R = 1, with a standard normal prior.
  static FixtureModel scalar();
  /// Position and velocity, with two correlated channels.
  static FixtureModel planar(double bend = 0);
};

struct Fixture {
  explicit Fixture(const FixtureModel& model);

  std::unique_ptr<const System> system;
  Setting setting;
};

}  // namespace filterbench::host
