// A cloud of points for each episode of a batch at each step.
#pragma once

#include <deque>

#include "filterbench/belief.hpp"

namespace filterbench {

class CloudHistory {
 public:
  struct Cloud {
    Block x, weights;
  };

  /// Keeps the storage.
  void clear() { steps_ = 0; }
  [[nodiscard]] int steps() const { return steps_; }
  [[nodiscard]] int episodes() const { return static_cast<int>(points_.size()); }

  void push_back(const Belief& belief) {
    points_.assign(belief.points.begin(), belief.points.end());
    ++steps_;
    clouds_.resize(std::max(clouds_.size(), steps_ * points_.size()));
    for (int e = 0; e < belief.episodes; ++e) {
      const Points& points = belief.points[e];
      storage(steps_ - 1, e).shape(points.x.rows + 1, points.x.columns);
      copy(points.x, at(steps_ - 1, e).x);
      copy(points.weights, at(steps_ - 1, e).weights);
    }
  }

  Cloud at(int step, int episode) {
    const Block all = storage(step, episode).block();
    return {all.row_range(1, all.rows - 1), all.row_range(0, 1)};
  }

  /// Until the next call.
  Belief belief(int step) {
    for (int e = 0; e < episodes(); ++e)
      points_[e] = {
          .x = at(step, e).x, .weights = at(step, e).weights, .is_ensemble = points_[e].is_ensemble};
    return {.form = Form::particles, .episodes = episodes(), .points = points_};
  }

 private:
  Buffer& storage(int step, int episode) { return clouds_[step * points_.size() + episode]; }

  int steps_ = 0;
  std::deque<Buffer> clouds_;
  std::vector<Points> points_;
};

}  // namespace filterbench
