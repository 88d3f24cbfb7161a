// Takes a filter through given observations, and demands a valid belief after each stage.
#pragma once

#include "checks.hpp"
#include "proving_ground.hpp"

namespace filterbench::host {

/// One step: a prediction over `dt` with `control`, unless it is the first, and then the observation.
struct Leg {
  Numbers y;  ///< NaN for a missing channel
  double dt = 1, control = 0;
};

using Course = std::vector<Leg>;

struct Estimate {
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
  double log_likelihood = 0;  ///< of the latest observation
};

class Trial {
 public:
  Trial(const Recipe& filter, const ProvingGround& ground);

  /// Episode e sees every observation shifted by `spread` times e. The model gives NaN in episode `poisoned`.
  void start(int first_episode, int episodes, double spread = 0, int poisoned = -1);
  void take(const Leg& leg);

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

/// What the Kalman filter gives after each leg, with angles unwrapped.
std::vector<Estimate> kalman_answers(const Ground& ground, const Course& course);

}  // namespace filterbench::host
