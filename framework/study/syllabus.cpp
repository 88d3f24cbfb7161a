#include "syllabus.hpp"

#include <fmt/format.h>

#include "policy_file.hpp"
#include "training_times.hpp"

namespace filterbench::host {
namespace {

/// A plugin's parameters and code, without the labels, which change nothing.
Json identity_of(const Recipe& recipe) {
  Json identity = recipe.resolved();
  identity.erase("label");
  identity["fingerprint"] = recipe.identity.name();
  for (const auto& [name, inner] : recipe.nested) identity[name] = identity_of(inner);
  return identity;
}

}  // namespace

std::shared_ptr<const Lesson> Syllabus::lesson_for(const std::shared_ptr<const Stage>& stage,
                                                   const Recipe& filter, const Recipe& controller) {
  auto lesson = std::make_shared<Lesson>();
  lesson->stage = stage;
  lesson->filter = filter;
  lesson->controller = controller;
  const auto needed = shape_of(*lesson, false);
  const bool is_saved = !controller.parameters.value("policy", Json()).is_null();
  if (!needed || !(is_saved ? load(*lesson) : set_up_training(*lesson))) return nullptr;
  if (const std::string reason = misfit(lesson->shape, *needed); !reason.empty()) {
    faults_.add(
        is_saved ? controller.place / "policy" : controller.place,
        fmt::format("the policy does not fit {} with {}: {}", stage->setting.label, filter.label, reason));
    return nullptr;
  }
  if (is_saved) return lesson;
  if (const auto same = std::ranges::find(lessons_, lesson->setup, &Lesson::setup); same != lessons_.end())
    return *same;
  lesson->name = file_name(*lesson);
  return lessons_.emplace_back(std::move(lesson));
}

bool Syllabus::load(Lesson& lesson) {
  try {
    const auto file = folder_ / lesson.controller.parameters["policy"].get<std::string>();
    PolicyFile saved = read_policy(file);
    lesson.cpu_seconds = training_seconds(absolute(file).parent_path() / "..", saved.setup);
    lesson.shape = std::move(saved.shape);
    lesson.policy = std::move(saved.policy);
    lesson.source = Lesson::Source::loaded;
    return true;
  } catch (const BadInput& error) {
    faults_.add(lesson.controller.place / "policy", error.what());
    return false;
  }
}

bool Syllabus::set_up_training(Lesson& lesson) {
  const auto& nested = lesson.controller.nested;
  const Json model = lesson.filter.model;  // the controller assumes it, whichever filter it trains through
  if (nested.contains("train_filter")) lesson.filter = nested.at("train_filter");
  if (nested.contains("train_system")) {
    const auto other = Stage::of(nested.at("train_system"), lesson.stage->seed, faults_);
    if (!other) return false;
    other->steps = lesson.stage->steps;
    lesson.stage = other;
  }
  const auto shape = shape_of(lesson, true);
  if (!shape) return false;
  lesson.shape = *shape;
  lesson.policy.weights.resize(shape->weights);  // a pilot runs with these
  Json controller = identity_of(lesson.controller);
  for (const Parameter& parameter : Learner::common_parameters()) controller.erase(parameter.name);
  controller["fingerprint"] = lesson.controller.entry->fingerprint;
  if (!lesson.controller.files.empty()) controller["files"] = lesson.controller.identity.name();
  if (!model.is_null()) controller["model"] = model;
  lesson.setup = {{"system", identity_of(lesson.stage->recipe)},
                  {"filter", identity_of(lesson.filter)},
                  {"controller", controller},
                  {"steps", lesson.stage->steps},
                  {"seed", lesson.stage->seed},
                  {"host", host_fingerprint()}};
  return true;
}

std::optional<PolicyShape> Syllabus::shape_of(const Lesson& lesson, bool for_training) {
  const auto filter = lesson.filter.try_build<Filter>(lesson.stage->setting, faults_);
  const auto controller = lesson.controller.try_build<Controller>(lesson.stage->setting, faults_);
  if (!filter || !controller) return std::nullopt;
  try {
    if (for_training && !filter->traits().differentiable) {
      throw std::invalid_argument(
          R"(it is not differentiable; train through another filter, as in "train_filter": "gsf")");
    }
    return prepare(*controller->learner(), lesson.stage->steps, *filter);
  } catch (const std::exception& error) {
    faults_.add(lesson.controller.place, fmt::format("{} cannot learn from {}: {}", lesson.controller.label,
                                                     lesson.filter.label, error.what()));
    return std::nullopt;
  }
}

std::string Syllabus::file_name(const Lesson& lesson) const {
  std::string stem;
  for (const std::string& label : {lesson.stage->setting.label, lesson.filter.label, lesson.controller.label})
    stem += (stem.empty() ? "" : "_") + label.substr(0, 70);
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '-' && letter != '.'; },
      '_');
  std::string name = stem + ".json";
  for (int copy = 2; std::ranges::count(lessons_, name, &Lesson::name) > 0; ++copy)
    name = fmt::format("{}-{}.json", stem, copy);
  return name;
}

}  // namespace filterbench::host
