// A controller with weights, which the host has it train before any cell that uses it runs.
//
// The learner owns the method: what the cost is, and how the weights improve. The host owns the episodes. It
// computes costs and gradients on its threads, with an instance of the controller on each, and it saves and
// reuses the result.
#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "filterbench/controller.hpp"
#include "filterbench/measure.hpp"
#include "filterbench/parameters.hpp"

namespace filterbench {

/// An episode's cost adds up `weight` times each measure.
struct CostTerm {
  std::unique_ptr<Measure> measure;
  double weight = 1;
  bool on_the_way = false;  ///< at every step before the last
  bool at_end = true;
  bool regulariser = false;  ///< it only steadies training, so no comparison with the teacher counts it
};

/// The host's side of training. Thread-safe, and its results do not depend on the number of threads. None of
/// its episodes is ever evaluated.
class Gym {
 public:
  virtual ~Gym() = default;

  /// The mean cost of some training episodes and its gradient. Groups of episodes that fail are left out.
  virtual double gradient(std::span<const double> weights, int first_episode, int episodes,
                          std::span<double> gradient) = 0;
  /// The mean cost of the first validation episodes. So that one lost episode cannot decide a comparison,
  /// each cost is capped far out in the tail, and an episode that fails counts as that cap.
  virtual double validate(std::span<const double> weights, int episodes) = 0;
  /// Runs some training episodes under another controller.
  virtual void roll_out(std::unique_ptr<Controller> controller, int episodes) = 0;
  virtual void in_parallel(int count, const std::function<void(int)>& body) = 0;
  virtual void report_progress(double fraction) = 0;

  using State = std::initializer_list<std::span<double>>;
  /// Calls `body` with 0 to `count` - 1 in turn, and now and then saves `state`, which must hold all that
  /// `body` changes, and stay where it is. After an interruption, the loop of this `name` continues from
  /// there. A learner without such loops resumes too, from the first 256 MB of the gradients and costs that
  /// it got.
  virtual void iterate(const std::string& name, int count, State state,
                       const std::function<void(int)>& body) = 0;
};

struct CurvePoint {
  int restart = 0;
  int episodes = 0;  ///< that this restart has trained on
  double training_cost = 0, validation_cost = 0;
};

struct Policy {
  std::vector<double> weights;
  std::vector<CurvePoint> curve;
};

/// What the weights mean, such as {"steps", "18"}. A policy fits wherever this is the same.
struct PolicyShape {
  std::map<std::string, std::string> properties;
  std::size_t weights = 0;
};

class Learner {
 public:
  virtual ~Learner() = default;

  /// The parameters that the host reads. Every learner declares them.
  static std::vector<Parameter> common_parameters() {
    return {{"policy", Type::text, optional, "A saved policy to use instead of training"},
            {"train_system", Type::system, optional, "The system to train on; if left out, the cell's"},
            {"train_filter", Type::filter, optional,
             "The filter to train through; if left out, the cell's, which must be differentiable"}};
  }

  /// Called first, with the horizon and the filter's prior.
  virtual PolicyShape prepare(int steps, const Belief& prior) = 0;
  /// Called at most once. The measures must be differentiable.
  virtual std::vector<CostTerm> take_cost() = 0;
  virtual Policy train(Gym& gym, Random random) = 0;
  /// Decides by these weights from now on. `Controller::pull_back` adds to `gradient`.
  virtual void use(std::span<const double> weights, std::span<double> gradient) = 0;

  /// In place of `Controller::pull_back` where the system has discrete actions, which a learner draws at
  /// random while it has a `gradient`. Adds to that, for each episode of the batch just decided, its
  /// `advantage` times the gradient of the log probability of the action drawn at this step.
  virtual void reinforce(int /*step*/, ConstBlock /*advantage*/) {
    throw std::logic_error("this controller cannot learn discrete actions");
  }

  /// The controller in the parameter `teacher`, if that is to decide wherever training ends up worse than it.
  /// Called at most once.
  virtual std::unique_ptr<Controller> take_fallback() { return nullptr; }

  /// A self-contained C99 source file, whose function of this name decides as the weights in use do.
  [[nodiscard]] virtual std::string c_source(const std::string& /*function*/) const {
    throw std::logic_error("its controller does not override Learner::c_source");
  }
};

}  // namespace filterbench
