// Crosses systems with filters and controllers, and refuses the pairings that cannot work.
#include <fmt/format.h>

#include "filter_cell.hpp"
#include "plan.hpp"
#include "syllabus.hpp"

namespace filterbench::host {
namespace {

/// Checks a log against a system, and returns the states that it has a truth for.
std::vector<int> match_recording(const Recording& log, const Description& system, const std::string& label,
                                 Faults& faults) {
  const Place data = Place() / "data";
  const auto expect = [&](const char* key, std::size_t found, const std::vector<std::string>& wanted) {
    if (found != wanted.size())
      faults.add(data / key, fmt::format("names {} columns, but {} needs {}: [{}]", found, label,
                                         wanted.size(), fmt::join(wanted, ", ")));
  };
  expect("observations", log.observations.size(), system.channels.names);
  expect("known", log.known.size(), system.known);
  if (!log.controls.empty()) expect("controls", log.controls.size(), system.controls.names);
  if (system.continuously_observed && std::ranges::adjacent_find(log.times) != log.times.end()) {
    faults.add(data / "time", fmt::format("repeats the time {}, but {} is observed continuously",
                                          *std::ranges::adjacent_find(log.times), label));
  }
  if (!system.observed_at_start &&
      std::ranges::any_of(log.observations, [](const auto& column) { return !std::isnan(column[0]); })) {
    faults.notes.push_back(
        fmt::format("{} has no observation at step 0, so that of the first row is not used", label));
  }
  std::vector<int> states;
  for (const auto& [state, column] : log.truth) {
    const auto& names = system.states.names;
    const auto found = std::ranges::find(names, state);
    if (found == names.end())
      faults.add(data / "truth" / state,
                 fmt::format("{} has no such state; {}", label, suggest(state, names)));
    if (found != names.end()) states.push_back(static_cast<int>(found - names.begin()));
  }
  std::ranges::sort(states);
  return states;
}

class FilterPlanner {
 public:
  FilterPlanner(const Scenario& scenario, const Registry& registry, Plan& plan, Faults& faults)
      : scenario_(scenario),
        registry_(registry),
        plan_(plan),
        faults_(faults),
        syllabus_(scenario.folder, plan.lessons, faults),
        systems_(plan.enlist("systems", registry, Kind::system, scenario.systems, faults)),
        filters_(plan.enlist("filters", registry, Kind::filter, scenario.filters, faults)),
        controllers_(plan.enlist("controllers", registry, Kind::controller, scenario.controllers, faults)),
        measures_(plan.enlist("measures", registry, Kind::measure, scenario.measures, faults)) {
    if (!scenario.referee) return;
    for (Recipe& recipe : plan.enlist("referee", registry, Kind::filter, {*scenario.referee}, faults)) {
      plan.resolved["referee"] = recipe.resolved();
      referee_ = std::move(recipe);
    }
  }

  void add_cells() {
    std::vector<std::shared_ptr<Stage>> stages;
    for (const Recipe& system : systems_) {
      if (auto stage = set_stage(system)) stages.push_back(std::move(stage));
    }
    const auto knows_truth = [](const auto& stage) {
      return std::ssize(stage->setting.states_with_truth) == stage->setting.dimension;
    };
    if (!stages.empty() && std::ranges::all_of(stages, knows_truth)) add_companions(stages[0]->setting);
    for (const auto& stage : stages) {
      stage->measures = measures_;
      add_cells(stage);
    }
  }

 private:
  /// Adds the measures that others ask to have beside them, unless the scenario lists them already.
  void add_companions(const Setting& setting) {
    std::vector<Choice> choices = scenario_.measures;
    for (const Recipe& recipe : measures_) {
      const auto measure = recipe.try_build<Measure>(setting, faults_);
      for (const std::string& name : measure ? measure->traits().companions : std::vector<std::string>()) {
        const auto is_it = [&](const Choice& choice) { return choice.type == name || choice.label == name; };
        if (std::ranges::none_of(choices, is_it))
          choices.push_back({name, name, Json::object(), recipe.place});
      }
    }
    measures_ = plan_.enlist("measures", registry_, Kind::measure, choices, faults_);
  }

  std::shared_ptr<Stage> set_stage(const Recipe& recipe) {
    auto stage = Stage::of(recipe, scenario_.seed, faults_);
    if (!stage) return nullptr;
    const Description& system = stage->system->description();
    stage->steps = scenario_.steps.value_or(stage->steps);
    stage->burn_in = scenario_.burn_in.value_or(stage->burn_in);
    if (scenario_.recording) {
      stage->recording = &*scenario_.recording;
      stage->steps = stage->recording->rows - 1;
      stage->setting.states_with_truth = match_recording(*stage->recording, system, recipe.label, faults_);
    }
    if (stage->burn_in > stage->steps) {
      faults_.add(Place() / "burn_in", fmt::format("of {} leaves none of the {} steps of {}; lower it",
                                                   stage->burn_in, stage->steps, recipe.label));
    }
    stage->referee = referee_;
    return stage;
  }

  /// The measures as they will be reported. Notes in `needs_likelihood_` one that needs a filter's
  /// likelihood.
  std::vector<Reported> check_measures(const Setting& setting) {
    std::vector<Reported> own, referees;
    needs_likelihood_.clear();
    for (const Recipe& recipe : measures_) {
      const auto measure = recipe.try_build<Measure>(setting, faults_);
      if (!measure) continue;
      const MeasureTraits traits = measure->traits();
      for (const int state : traits.truth) {
        if (std::ranges::count(setting.states_with_truth, state) > 0) continue;
        faults_.add(recipe.place,
                    fmt::format("{} needs the truth of state {}; name its column in /data/truth",
                                recipe.label, setting.system->description().states.names[state]));
      }
      if (traits.needs_referee && !scenario_.referee)
        faults_.add(recipe.place,
                    recipe.label + R"( is a distance to the referee; add one, as in "referee": "grid")");
      if (traits.needs_likelihood) needs_likelihood_ = recipe.label;
      own.push_back({recipe.label, traits.unit});
      if (referee_ && traits.of_belief) referees.push_back({"referee-" + recipe.label, traits.unit});
      if (referee_ && recipe.label.starts_with("referee-"))
        faults_.add(recipe.place / "label", "must not start with 'referee-'");
    }
    own.insert(own.end(), referees.begin(), referees.end());
    return own;
  }

  std::optional<FilterTraits> check_filter(const Recipe& recipe, const Setting& setting) {
    const auto filter = recipe.try_build<Filter>(setting, faults_);
    if (!filter) return std::nullopt;
    if (!needs_likelihood_.empty() && !filter->traits().gives_likelihood) {
      faults_.add(recipe.place, fmt::format("{} computes no likelihood, which the measure {} needs",
                                            recipe.label, needs_likelihood_));
    }
    return filter->traits();
  }

  void add_cells(const std::shared_ptr<const Stage>& stage) {
    const std::vector<Reported> measures = check_measures(stage->setting);
    std::vector<std::pair<std::optional<Recipe>, bool>> controllers(scenario_.recorded ? 1 : 0);
    for (const Recipe& recipe : controllers_) {
      if (const auto built = recipe.try_build<Controller>(stage->setting, faults_))
        controllers.emplace_back(recipe, built->learner() != nullptr);
    }
    // A batch keeps its scores at every step, and the referee shares its cache.
    int widest = std::max(max_lanes, padded((1 << 20) / (stage->steps + 1)));
    if (const auto referee = referee_ ? check_filter(*referee_, stage->setting) : std::nullopt) {
      widest = std::min(widest, std::max(max_lanes, referee->batch));
    }
    for (const Recipe& filter : filters_) {
      const auto traits = check_filter(filter, stage->setting);
      if (!traits) continue;
      for (const auto& [controller, learns] : controllers) {
        const auto lesson = learns ? syllabus_.lesson_for(stage, filter, *controller) : nullptr;
        Cell& cell =
            *plan_.cells.emplace_back(std::make_unique<FilterCell>(stage, filter, controller, lesson));
        cell.measures = measures;
        cell.episodes = scenario_.episodes;
        cell.batch = std::clamp(traits->batch, 1, widest);
      }
    }
  }

  const Scenario& scenario_;
  const Registry& registry_;
  Plan& plan_;
  Faults& faults_;
  Syllabus syllabus_;
  std::vector<Recipe> systems_, filters_, controllers_, measures_;
  std::optional<Recipe> referee_;
  std::string needs_likelihood_;
};

}  // namespace

void plan_filter_study(const Scenario& scenario, const Registry& registry, Plan& plan, Faults& faults) {
  plan.overs = {"final", "time"};
  plan.parts = {"system", "filter", "controller", "measures", "referee"};
  FilterPlanner(scenario, registry, plan, faults).add_cells();
}

}  // namespace filterbench::host
