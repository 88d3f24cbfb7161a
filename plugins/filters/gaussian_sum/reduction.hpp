// Brings a mixture down to a budget of components, keeping its mean and covariance.
//
// Components below a weight are pruned. Then, while there are too many, the lightest is merged into the one
// for which that loses least by Runnalls's (2007) bound. The backward pass replays the same choices.
#pragma once

#include <vector>

#include "filterbench/belief/selection.hpp"
#include "filterbench/space.hpp"

namespace filterbench {

class Reduction {
 public:
  /// `prune` is relative to the heaviest component.
  Reduction(const Space& states, double prune) : states_(states), log_prune_(std::log(prune)) {}

  /// `after` has the budget's components, of which some may stay unused.
  void apply(const Mixture& before, const Mixture& after);
  void pull_back(const Mixture& before, const Mixture& after);

 private:
  /// One merge in each episode that needed it.
  struct Round {
    Selection light, partner;
    Buffer light_storage, partner_storage;
  };

  void plan(const Mixture& before, int budget);
  bool choose_lightest(int budget, Selection& light);
  void choose_partners(const Mixture& light, const Selection& lights, Selection& partner);
  [[nodiscard]] Mixture single(Block data) const { return {data, work_.dimension, work_.width}; }

  const Space& states_;
  double log_prune_;
  Mixture work_;
  std::vector<Round> rounds_;
  std::size_t rounds_used_ = 0;
  Selection survivors_;
  Buffer work_storage_, merged_, tallies_, log_total_;
};

}  // namespace filterbench
