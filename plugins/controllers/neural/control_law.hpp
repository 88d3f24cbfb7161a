// From a belief to a control: features, one step's network, and what its outputs mean. They are squashed into
// the bound and turned into the system's frame; or, with discrete actions, they are each action's logit.
#pragma once

#include "features.hpp"
#include "filterbench/random.hpp"
#include "network.hpp"

namespace filterbench::neural {

class ControlLaw {
 public:
  ControlLaw(Features features, const Layout& layout, const ControlBound& bound)
      : features_(std::move(features)), network_(layout), layout_(layout), bound_(bound) {}

  [[nodiscard]] const Features& features() const { return features_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const ControlBound& bound() const { return bound_; }
  [[nodiscard]] bool is_discrete() const { return !bound_.actions.empty(); }

  void use(std::span<const double> weights, std::span<double> gradient) { network_.use(weights, gradient); }

  /// By the network of step `network`. Of discrete actions, the one with the largest logit.
  void decide(const Step& step, int network, const Belief& belief, Block controls);
  /// Draws a discrete action by the softmax of the logits.
  void explore(const Step& step, const Belief& belief, Random random, Block controls);

  // Each of these follows a decision, and adds to the gradient of the weights.

  /// Adds to the belief's adjoints too.
  void pull_back(const Step& step, const Mixture& belief, Block controls);
  /// As `Learner::reinforce`.
  void reinforce(int step, ConstBlock advantage);
  /// Of the mean loss of the first network against a teacher's controls: the squared error, or for actions
  /// the cross-entropy.
  void pull_back_imitation(const Step& step, ConstBlock taught);

 private:
  template <Pass pass>
  void squash(ConstBlock outputs, Block chosen) const;
  void evaluate_network(const Step& step, int network, const Belief& belief);
  /// Returns the inputs with their adjoints.
  Block pull_back_to_inputs(const Step& step, int network, Block controls);
  Block softmax();
  /// Of `weight(at)` times the cross-entropy from a law that gives `certainty` to the actions in `actions_`,
  /// and spreads the rest evenly.
  void pull_back_cross_entropy(int network, double certainty, auto weight);

  Features features_;
  Network network_;
  Layout layout_;
  const ControlBound& bound_;
  Buffer inputs_, outputs_, chosen_, errors_, probabilities_, actions_;
};

}  // namespace filterbench::neural
