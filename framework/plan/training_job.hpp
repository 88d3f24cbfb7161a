// One policy that some cells need: what it is trained on, and the result.
#pragma once

#include "filterbench/learner.hpp"
#include "simulate/testbed.hpp"

namespace filterbench::host {

/// On episodes that had no part in training or in choosing the weights.
struct TeacherComparison {
  int episodes = 0;
  double difference = 0, standard_error = 0;  ///< of the policy's cost less the teacher's
  bool teacher_is_better = false;
};

struct TrainedPolicy : Policy {
  std::optional<TeacherComparison> comparison{};
};

struct TrainingJob {
  std::shared_ptr<const TestbedSpec> testbed;
  PluginSpec filter, controller;
  PolicyShape shape;
  Json setup;        ///< everything that the weights depend on
  std::string name;  ///< of its file

  enum class Source : std::uint8_t { none_yet, loaded, reused, trained };
  Source source = Source::none_yet;
  TrainedPolicy policy;
  bool has_fallback = false;  ///< as `Learner::take_fallback` says
  std::string error;          ///< why training failed
  double wall_seconds = 0;
  double cpu_seconds = not_a_number;  ///< of its training, whenever that was; NaN if unknown

  [[nodiscard]] std::string file() const { return "policies/" + name; }
  [[nodiscard]] bool runs_teacher() const {
    return has_fallback && policy.comparison && policy.comparison->teacher_is_better;
  }
};

/// Tells a learner its horizon and the form of the filter's belief.
inline PolicyShape prepare(Learner& learner, int steps, Filter& filter) {
  filter.start(1, Random(0));
  return learner.prepare(steps, filter.belief());
}

}  // namespace filterbench::host
