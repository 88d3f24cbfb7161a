// The backward pass of Baglietto et al., section IV: the gradient of a cost through controller, filter and
// plant.
//
// The forward pass stores each stage's inputs. Going back, the adjoints of the stored beliefs are the paper's
// psi and those of the true states its lambda; each plugin supplies the vector-Jacobian product of its own
// stage.
#pragma once

#include "filterbench/belief/chart.hpp"
#include "filterbench/history.hpp"
#include "filterbench/learner.hpp"
#include "simulate/closed_loop.hpp"

namespace filterbench::host {

class BackwardPass {
 public:
  /// The loop's filter and controller, and the measures, must be differentiable.
  BackwardPass(const System& system, ClosedLoop loop, int steps, std::vector<CostTerm> terms);

  /// Runs a batch, and returns a row with each episode's cost.
  ConstBlock run_forward(int first_episode, int episodes);

  /// Hands the controller the gradient of the latest batch's total cost, step by step. An episode whose cost
  /// is not finite spoils it.
  void run_backward();

  [[nodiscard]] Controller& controller() const { return loop_.controller(); }

 private:
  /// What a step holds beyond the filter's history.
  struct Hidden {
    Buffer truth, wanted_controls;
  };

  [[nodiscard]] bool needs_chart(const CostTerm& term) const {
    return system_.description().states.is_curved() && BeliefChart::is_for(term.measure->traits());
  }
  [[nodiscard]] bool counts(const CostTerm& term, int step) const {
    return step == steps_ ? term.at_end : term.on_the_way;
  }

  const System& system_;
  ClosedLoop loop_;
  int steps_, episodes_ = 0;
  std::vector<CostTerm> terms_;
  History history_;
  std::vector<Hidden> hidden_;
  BeliefChart chart_;
  Buffer costs_, score_;
};

}  // namespace filterbench::host
