// The backward pass of Baglietto et al., section IV: the gradient of a cost through controller, filter and
// plant.
//
// The forward pass stores each stage's inputs. Going back, the adjoints of the stored beliefs are the paper's
// psi and those of the true states its lambda; each plugin supplies the vector-Jacobian product of its own
// stage.
#pragma once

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
  /// One step, from its arrival to the choice of its control.
  struct Record {
    Step arrival, departure;
    std::span<const int> present;
    Buffer truth, known, observed, predicted, updated, wanted;
    Buffer controls;  ///< those that led here
  };

  [[nodiscard]] bool counts(const CostTerm& term, int step) const {
    return step == steps_ ? term.at_end : term.on_the_way;
  }
  [[nodiscard]] Mixture as_mixture(Block data) const {
    return {data, system_.description().states.size(), padded(episodes_)};
  }

  const System& system_;
  ClosedLoop loop_;
  int steps_, episodes_ = 0;
  std::vector<CostTerm> terms_;
  std::vector<Record> records_;
  Buffer costs_, score_;
};

}  // namespace filterbench::host
