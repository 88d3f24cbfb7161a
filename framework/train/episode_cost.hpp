// Adds up a learner's cost over the steps of a batch of episodes.
#pragma once

#include "filterbench/belief/chart.hpp"
#include "filterbench/learner.hpp"
#include "registry/matched.hpp"

namespace filterbench::host {

class EpisodeCost {
 public:
  /// The terms are stated in the coordinates of the filter's model, and the scenes in the truth's.
  EpisodeCost(const ModelMatch& match, int steps, std::vector<CostTerm> terms)
      : states_(*match.space), steps_(steps), terms_(std::move(terms)), model_(match), chart_(states_) {}

  /// For each step in turn. Step 0 starts a new batch.
  void add(int step, const Scene& of_truth);
  /// Adds the derivatives of the batch's total to the adjoints of the scene.
  void pull_back(int step, const Scene& of_truth);

  [[nodiscard]] int steps() const { return steps_; }
  [[nodiscard]] int terms() const { return static_cast<int>(terms_.size()); }

  // These have a column per episode.

  [[nodiscard]] ConstBlock total() const { return by_step().row_range(steps_, 1); }
  /// Row k has the cost up to step k.
  [[nodiscard]] ConstBlock by_step() const { return by_step_.block(); }
  [[nodiscard]] ConstBlock by_term() const { return by_term_.block(); }

 private:
  [[nodiscard]] bool needs_chart(const CostTerm& term) const {
    return states_.is_curved() && BeliefChart::is_for(term.measure->traits());
  }
  [[nodiscard]] bool counts(const CostTerm& term, int step) const {
    return step == steps_ ? term.at_end : term.on_the_way;
  }

  const Space& states_;
  int steps_;
  std::vector<CostTerm> terms_;
  ModelCoordinates model_;
  BeliefChart chart_;
  Buffer by_step_, by_term_, score_;
};

}  // namespace filterbench::host
