// A controller chooses each episode's control from the filter's belief. One instance per thread.
#pragma once

#include <stdexcept>

#include "filterbench/belief.hpp"
#include "filterbench/random.hpp"
#include "filterbench/system.hpp"

namespace filterbench {

class Learner;

class Controller {
 public:
  virtual ~Controller() = default;

  /// Fills a column of `controls` per episode; the host then enforces the bound. `step` has no controls yet.
  virtual void decide(const Step& step, const Belief& belief, Random random, Block controls) = 0;

  /// Not null for a controller that the host must train first (learner.hpp).
  [[nodiscard]] virtual Learner* learner() { return nullptr; }

  /// For each step of the batch just decided, last first: reads the adjoints of `controls`, and adds to those
  /// of the belief and to the gradient of any weights.
  virtual void pull_back(const Step& /*step*/, const Mixture& /*belief*/, Block /*controls*/) {
    throw std::logic_error("this controller is not differentiable");
  }
};

}  // namespace filterbench
