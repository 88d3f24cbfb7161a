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
  bool noise_varies = false;    ///< u^2 is added to the first variance of Q, and of R
  bool has_gaps = false;        ///< episodes may differ in which channels report
  /// If there is one, the state is a rotation, and x stands for its deviation from this. F must be I.
  std::optional<Vector3<double>> origin{};

  /// F = H = Q = R = 1, with a standard normal prior.
  static FixtureModel scalar();
  /// Position and velocity, with two correlated channels.
  static FixtureModel planar(double bend = 0);
  /// A rotation that wanders by about `scale` around a half turn, where its rotation vector changes sign.
  static FixtureModel attitude(double scale);
};

struct Fixture {
  explicit Fixture(const FixtureModel& model);

  std::unique_ptr<const System> system;
  Setting setting;
};

}  // namespace filterbench::host
