// Takes a filter through given observations, and demands a valid belief after each stage.
#pragma once

#include "checks.hpp"
#include "fixture.hpp"

namespace filterbench::host {

/// One step: a prediction over `dt` with `control`, unless it is the first, and then the observation.
struct ScriptedStep {
  Numbers y;  ///< NaN for a missing channel
  double dt = 1, control = 0;
};

using Script = std::vector<ScriptedStep>;

struct Estimate {
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
  double log_likelihood = 0;  ///< of the latest observation
};

class Trial {
 public:
  Trial(const PluginSpec& filter, const Fixture& fixture);

  /// Episode e sees every observation shifted by `spread` times e. The model gives NaN in episode `poisoned`.
  void start(int first_episode, int episodes, double spread = 0, int poisoned = -1);
  void take(const ScriptedStep& scripted);

  [[nodiscard]] Estimate estimate(int episode) const;
  /// Everything that the latest step gave for an episode.
  [[nodiscard]] Numbers record(int episode) const;
  [[nodiscard]] Filter& filter() const { return *filter_; }

 private:
  void demand_valid_belief(const char* stage) const;

  const Description& system_;
  std::unique_ptr<Filter> filter_;
  int first_episode_ = 0, episodes_ = 0, poisoned_ = -1, index_ = 0;
  double spread_ = 0, time_ = 0;
  Buffer y_, controls_, known_, log_likelihood_;
};

/// What the Kalman filter gives after each step, with angles unwrapped.
std::vector<Estimate> kalman_answers(const FixtureModel& model, const Script& script);

}  // namespace filterbench::host
