// One policy that some cells need: what it is trained on, and the result.
#pragma once

#include "filterbench/learner.hpp"
#include "simulate/testbed.hpp"

namespace filterbench::host {

struct TrainingJob {
  std::shared_ptr<const TestbedSpec> testbed;
  PluginSpec filter, controller;
  PolicyShape shape;
  Json setup;        ///< everything that the weights depend on
  std::string name;  ///< of its file

  enum class Source : std::uint8_t { none_yet, loaded, reused, trained };
  Source source = Source::none_yet;
  Policy policy;
  std::string error;  ///< why training failed
  double wall_seconds = 0;
  double cpu_seconds = not_a_number;  ///< of its training, whenever that was; NaN if unknown

  [[nodiscard]] std::string file() const { return "policies/" + name; }
};

/// Tells a learner its horizon and the form of the filter's belief.
inline PolicyShape prepare(Learner& learner, int steps, Filter& filter) {
  filter.start(1, Random(0));
  return learner.prepare(steps, filter.belief());
}

}  // namespace filterbench::host
