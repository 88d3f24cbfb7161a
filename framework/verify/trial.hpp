// Takes a filter through given observations, and demands a valid belief after each stage.
#pragma once

#include "checks.hpp"
#include "fixture.hpp"

namespace filterbench::host {

inline constexpr const char* shared_state =
    "state shared between episodes or instances: a static or global variable, something that start() does "
    "not reset, or random numbers from another source than the one passed in";

/// One step: a prediction over `dt` with `control`, unless it is the first, and then the observation.
struct ScriptedStep {
  Numbers y;  ///< NaN for a missing channel
  double dt = 1, control = 0;
};

using Script = std::vector<ScriptedStep>;

struct FilterEstimate {
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
  double log_likelihood = 0;  ///< of the latest observation
};

/// With a rotation, the moments are those of the deviation from the prior's mean.
FilterEstimate estimate_of(const Belief& belief, int episode, const Description& system,
                           double log_likelihood);
Numbers numbers_of(const FilterEstimate& estimate);

/// In every episode but `excused`. `when` begins the complaint.
void demand_valid_belief(const Belief& belief, Form form, int episodes, int states, const std::string& when,
                         int excused = -1);

class Trial {
 public:
  Trial(const PluginSpec& filter, const Fixture& fixture);

  /// Episode e sees every observation shifted by `spread` times e. The model gives NaN in episode `poisoned`.
  /// On a system with gaps, the last episode gets 0 for every channel that the others miss.
  void start(int first_episode, int episodes, double spread = 0, int poisoned = -1);
  void take(const ScriptedStep& scripted);
  /// Ends the episodes. A smoother makes its backward pass, and must then have a valid belief at each step.
  void finish();

  [[nodiscard]] FilterEstimate smoothed(int step, int episode) const;
  [[nodiscard]] FilterEstimate estimate(int episode) const;
  /// Everything that the latest step gave for an episode, and after a backward pass its belief about step 0.
  [[nodiscard]] Numbers record(int episode) const;
  [[nodiscard]] Filter& filter() const { return *filter_; }

  /// A run asks for no belief between a prediction and its update, which lets a filter look ahead.
  bool inspects_predictions = false;

 private:
  void inspect(const char* stage) const;

  const Description& system_;
  bool has_gaps_, is_smoothed_ = false;
  std::unique_ptr<Filter> filter_;
  int first_episode_ = 0, episodes_ = 0, poisoned_ = -1, index_ = 0;
  double spread_ = 0, time_ = 0;
  Buffer y_, controls_, known_, log_likelihood_;
};

/// What the Kalman filter gives after each step, with angles unwrapped.
std::vector<FilterEstimate> kalman_answers(const FixtureModel& model, const Script& script);
/// The posterior of each step given the whole script, from a Kalman filter that carries that step's state
/// along.
std::vector<FilterEstimate> smoothed_answers(const FixtureModel& model, const Script& script);

}  // namespace filterbench::host
