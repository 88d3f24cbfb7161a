// The backward pass of Baglietto et al., section IV: the gradient of a cost through controller, filter and
// plant.
//
// The forward pass stores each stage's inputs. Going back, the adjoints of the stored beliefs are the paper's
// psi and those of the true states its lambda; each plugin supplies the vector-Jacobian product of its own
// stage.
#pragma once

#include "episode_cost.hpp"
#include "filterbench/history.hpp"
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

  const System& system_;
  ClosedLoop loop_;
  int steps_;
  EpisodeCost cost_;
  History history_;
  std::vector<Hidden> hidden_;
};

}  // namespace filterbench::host
