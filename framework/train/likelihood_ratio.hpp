// The gradient of a cost under discrete actions, through which nothing can be differentiated (Williams,
// 1992).
//
// The learner draws its actions, and each is weighed by how much more its episode went on to cost than a
// baseline. The baseline is the same episode, with the same noise, under the learner's most probable actions.
#pragma once

#include "rollout.hpp"

namespace filterbench::host {

class LikelihoodRatio {
 public:
  explicit LikelihoodRatio(Rollout rollout) : rollout_(std::move(rollout)) {}

  /// Adds to `gradient` an unbiased estimate for the batch's total cost. Returns a row with each episode's
  /// cost under the most probable actions.
  ConstBlock run(std::span<const double> weights, int first_episode, int episodes,
                 std::span<double> gradient);

 private:
  Rollout rollout_;
  Buffer baseline_, advantage_;
};

}  // namespace filterbench::host
