// What the tests of estimators share.
#pragma once

#include "cases.hpp"
#include "checks.hpp"
#include "filterbench/filter.hpp"
#include "filterbench/noise.hpp"

namespace filterbench::testing {

/// A typed system with the one state x, which stays where it is and is observed, and some keys replaced.
inline Json scalar_system(const Json& changes) {
  Json system =
      R"({"type": "equations", "states": ["x"], "next": ["x"], "observe": ["x"], "Q": 0, "R": 1, "prior": 1})"_j;
  system.update(changes);
  return system;
}

/// A filter on a system with one channel, driven by hand.
class DrivenFilter {
 public:
  DrivenFilter(const Json& system, const Json& filter, int episodes = 1)
      : rig_(system), filter_(rig_.build<Filter>(host::Kind::filter, filter)) {
    filter_->start(episodes, Random(1));
  }

  void restart() { filter_->start(belief().episodes, Random(1)); }

  /// Takes an observation for each episode, and returns the first one's log likelihood.
  double update(const std::vector<double>& values) {
    Buffer y(1, static_cast<int>(values.size())), log_likelihood = y;
    std::ranges::copy(values, y.block().data);
    filter_->update({}, {y.block(), std::array{0}}, Random(++draws_), log_likelihood.block());
    return log_likelihood.block()(0, 0);
  }

  void predict(double dt = 1) { filter_->predict({.dt = dt}, Random(++draws_)); }

  [[nodiscard]] Belief belief() const { return filter_->belief(); }
  [[nodiscard]] Points points(int episode = 0) const { return belief().points[episode]; }

  /// The first episode's mean of a function of its first state.
  [[nodiscard]] double expectation(auto function) const {
    const Points cloud = points();
    double total = 0;
    for (int i = 0; i < cloud.x.columns; ++i) total += cloud.weights(0, i) * function(cloud.x(0, i));
    return total;
  }

 private:
  Rig rig_;
  std::unique_ptr<Filter> filter_;
  int draws_ = 1;
};

}  // namespace filterbench::testing
