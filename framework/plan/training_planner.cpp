#include "training_planner.hpp"

#include <fmt/format.h>

#include "policy_file.hpp"
#include "training_times.hpp"

namespace filterbench::host {
namespace {

/// A plugin's parameters and code, without the labels, which change nothing.
Json identity_of(const PluginSpec& spec) {
  Json identity = spec.resolved();
  identity.erase("label");
  identity["fingerprint"] = spec.identity.name();
  for (const auto& [name, inner] : spec.nested) identity[name] = identity_of(inner);
  return identity;
}

/// Throws if the learner's cost needs the truth of a state that only its model has.
void require_truths(Learner& learner, const ModelMatch& match) {
  for (const CostTerm& term : learner.take_cost()) {
    for (const int state : term.measure->traits().truth) {
      if (match.states[state] == ModelMatch::none)
        throw std::invalid_argument(
            fmt::format("its cost needs the truth of {}, which only the model has; leave that state out of "
                        "the measures that need one",
                        match.space->names[state]));
    }
  }
}

}  // namespace

std::shared_ptr<const TrainingJob> TrainingPlanner::job_for(const std::shared_ptr<const Testbed>& testbed,
                                                            const PluginSpec& filter,
                                                            const PluginSpec& controller) {
  auto job = std::make_shared<TrainingJob>();
  job->testbed = testbed;
  job->filter = filter;
  job->controller = controller;
  const auto needed = shape_of(*job, *testbed, false);
  const bool is_saved = !controller.parameters.value("policy", Json()).is_null();
  if (!needed || !(is_saved ? load(*job) : set_up_training(*job, testbed))) return nullptr;
  if (const std::string reason = misfit(job->shape, *needed); !reason.empty()) {
    faults_.add(
        is_saved ? controller.place / "policy" : controller.place,
        fmt::format("the policy does not fit {} with {}: {}", testbed->spec.label, filter.label, reason));
    return nullptr;
  }
  if (is_saved) return job;
  if (const auto same = std::ranges::find(jobs_, job->setup, &TrainingJob::setup); same != jobs_.end())
    return *same;
  job->name = file_name(*job);
  return jobs_.emplace_back(std::move(job));
}

bool TrainingPlanner::load(TrainingJob& job) {
  try {
    const auto file = folder_ / job.controller.parameters["policy"].get<std::string>();
    PolicyFile saved = read_policy(file);
    job.cpu_seconds = training_seconds(absolute(file).parent_path() / "..", saved.setup);
    job.shape = std::move(saved.shape);
    job.policy = std::move(saved.policy);
    job.source = TrainingJob::Source::loaded;
    const auto teacher_of = [](const Json& controller) {
      return without_fingerprints(controller.value("teacher", Json()));
    };
    const Json teacher = teacher_of(saved.setup.value("controller", Json::object()));
    if (job.runs_teacher() && teacher != teacher_of(identity_of(job.controller))) {
      throw BadInput(fmt::format(
          R"({}: did worse than its teacher, which takes its place; give "teacher": {}, or "fallback": false)",
          file.string(), teacher.dump()));
    }
    return true;
  } catch (const BadInput& error) {
    faults_.add(job.controller.place / "policy", error.what());
    return false;
  }
}

bool TrainingPlanner::set_up_training(TrainingJob& job, std::shared_ptr<const Testbed> testbed) {
  const auto& nested = job.controller.nested;
  const Json model = job.filter.model;  // the controller assumes it, whichever filter it trains through
  if (nested.contains("train_system")) {
    const auto other = Testbed::of(nested.at("train_system"), job.testbed->seed, faults_);
    if (!other) return false;
    other->steps = job.testbed->steps;
    job.testbed = testbed = other;
  }
  if (nested.contains("train_filter")) {
    job.filter = nested.at("train_filter");
    if (const auto& assumed = job.controller.assumed) {
      // The controller can read only a belief in its model's coordinates.
      const ModelMatch match(assumed->description(), testbed->system->description());
      if (!match.has_same_states() || !match.has_same_inputs())
        job.filter.model_spec = job.controller.model_spec, job.filter.assumed = assumed;
    }
  }
  const auto shape = shape_of(job, *testbed, true);
  if (!shape) return false;
  job.shape = *shape;
  job.policy.weights.resize(shape->weights);  // a pilot runs with these
  Json controller = identity_of(job.controller);
  for (const Parameter& parameter : Learner::common_parameters()) controller.erase(parameter.name);
  controller["fingerprint"] = job.controller.entry->library.fingerprint;
  if (!job.controller.files.empty()) controller["files"] = job.controller.identity.name();
  if (!model.is_null()) controller["model"] = model;
  job.setup = {{"system", identity_of(job.testbed->spec)},
               {"filter", identity_of(job.filter)},
               {"controller", controller},
               {"steps", job.testbed->steps},
               {"seed", job.testbed->seed},
               {"host", host_fingerprint()}};
  return true;
}

std::optional<PolicyShape> TrainingPlanner::shape_of(TrainingJob& job, const Testbed& testbed,
                                                     bool for_training) {
  const auto filter = job.filter.try_build<Filter>(testbed.setting(), faults_);
  const auto controller = job.controller.try_build<Controller>(testbed.setting(), faults_);
  if (!filter || !controller) return std::nullopt;
  try {
    if (for_training && !filter->traits().differentiable) {
      throw std::invalid_argument(
          R"(it is not differentiable; train through another filter, as in "train_filter": "gsf")");
    }
    job.has_fallback = controller->learner()->take_fallback() != nullptr;
    PolicyShape shape = prepare(*controller->learner(), job.testbed->steps, *filter);
    if (for_training)
      require_truths(*controller->learner(), MatchedFilter::match_of(*filter, testbed.system->description()));
    return shape;
  } catch (const std::exception& error) {
    faults_.add(job.controller.place, fmt::format("{} cannot learn from {}: {}", job.controller.label,
                                                  job.filter.label, error.what()));
    return std::nullopt;
  }
}

std::string TrainingPlanner::file_name(const TrainingJob& job) const {
  std::string stem;
  for (const std::string& label : {job.testbed->spec.label, job.filter.label, job.controller.label})
    stem += (stem.empty() ? "" : "_") + label.substr(0, 70);
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-' && letter != '.'; },
      '_');
  std::string name = stem + ".json";
  for (int copy = 2; std::ranges::count(jobs_, name, &TrainingJob::name) > 0; ++copy)
    name = fmt::format("{}-{}.json", stem, copy);
  return name;
}

}  // namespace filterbench::host
