// From a belief to a control: features, one step's network, and the system's frame.
#pragma once

#include "features.hpp"
#include "network.hpp"

namespace filterbench::neural {

struct ControlLaw {
  Features features;
  Network network;
  Buffer inputs{}, chosen{};

  void decide(const Step& step, int network_step, const Belief& belief, Block controls) {
    features.compute(step, belief, inputs.shape(static_cast<int>(features.list().size()), belief.episodes));
    network.evaluate(network_step, inputs.block(), chosen.shape(controls.rows, belief.episodes));
    features.to_system_frame(step, chosen.block(), controls);
  }

  /// Takes the latest decision back to the weights, and returns the inputs with their adjoints.
  Block pull_back_to_inputs(const Step& step, int network_step, Block controls) {
    const Block in = inputs.tracked(), out = chosen.tracked();
    features.pull_back_frame(step, out, controls);
    network.pull_back(network_step, in, out);
    return in;
  }
};

}  // namespace filterbench::neural
