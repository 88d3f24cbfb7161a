// Crosses systems with filters and controllers, and refuses the pairings that cannot work.
#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>

#include "assumption.hpp"
#include "filter_cell.hpp"
#include "log_match.hpp"
#include "syllabus.hpp"

namespace filterbench::host {
namespace {

class FilterPlanner {
 public:
  explicit FilterPlanner(Planner& planner)
      : planner_(planner),
        scenario_(planner.scenario),
        faults_(planner.faults),
        syllabus_(scenario_.folder, planner.plan.lessons, faults_),
        systems_(planner.enlist("systems", Kind::system, scenario_.systems)),
        filters_(planner.enlist_tunable("filters", Kind::filter, scenario_.filters)),
        controllers_(planner.enlist_tunable("controllers", Kind::controller, scenario_.controllers)),
        measures_(planner.enlist("measures", Kind::measure, scenario_.measures)) {
    if (!scenario_.referee) return;
    for (Recipe& recipe : planner.enlist("referee", Kind::filter, {*scenario_.referee})) {
      planner.plan.resolved["referee"] = recipe.resolved();
      referee_ = std::move(recipe);
    }
  }

  void add_cells() {
    std::vector<std::shared_ptr<Stage>> stages(systems_.size());
    std::vector<std::string> crashes;
    for (std::size_t s = 0; s < systems_.size(); ++s)
      crashes.push_back(planner_.attempt(systems_[s], [&] { stages[s] = set_stage(systems_[s]); }));
    const auto lacks_truth = [](const auto& stage) {
      return stage && std::ssize(stage->setting.states_with_truth) < stage->setting.dimension;
    };
    const auto first = std::ranges::find_if(stages, [](const auto& stage) { return stage != nullptr; });
    if (first != stages.end() && std::ranges::none_of(stages, lacks_truth)) add_companions((*first)->setting);

    CellInfo blank;  // for the cells of a system that crashed
    blank.episodes = scenario_.episodes;
    for (const Recipe& measure : measures_) blank.measures.push_back({measure.label, ""});
    if (first != stages.end()) blank.measures = check_measures((*first)->setting);
    for (std::size_t s = 0; s < systems_.size(); ++s) {
      blank.labels[0] = systems_[s].label;
      if (stages[s]) add_cells(stages[s], blank);
      if (!crashes[s].empty()) add_broken_cells(blank, crashes[s]);
    }
  }

 private:
  static constexpr int most_states = 1000;

  /// A filter or a controller that has been tried on one stage.
  struct Tried {
    std::optional<Recipe> recipe;
    std::string crash;
    int batch = 1;
    bool learns = false;
  };

  /// Adds the measures that others ask to have beside them, unless the scenario lists them already.
  void add_companions(const Setting& setting) {
    std::vector<Choice> choices = scenario_.measures;
    for (const Recipe& recipe : measures_) {
      for (const std::string& name : traits_of(recipe, setting).value_or(MeasureTraits()).companions) {
        const auto is_it = [&](const Choice& choice) {
          return boost::iequals(choice.type, name) || choice.label == name;
        };
        if (std::ranges::none_of(choices, is_it))
          choices.push_back({name, name, Json::object(), recipe.place});
      }
    }
    measures_ = planner_.enlist("measures", Kind::measure, choices);
  }

  std::optional<MeasureTraits> traits_of(const Recipe& recipe, const Setting& setting) {
    std::optional<MeasureTraits> traits;
    planner_.insist(recipe, [&] {
      if (const auto measure = recipe.try_build<Measure>(setting, faults_)) traits = measure->traits();
    });
    return traits;
  }

  std::shared_ptr<Stage> set_stage(const Recipe& recipe) {
    auto stage = Stage::of(recipe, scenario_.seed, faults_);
    if (!stage) return nullptr;
    const Description& system = stage->system->description();
    if (std::max(system.states.size(), system.channels.size()) > most_states) {
      faults_.add(recipe.place, fmt::format("has {} states and {} channels, and the limit is {} of each",
                                            system.states.size(), system.channels.size(), most_states));
      return nullptr;
    }
    stage->steps = scenario_.steps.value_or(stage->steps);
    stage->burn_in = scenario_.burn_in.value_or(stage->burn_in);
    if (scenario_.recording) {
      stage->recording = &*scenario_.recording;
      stage->steps = stage->recording->rows - 1;
      stage->setting.states_with_truth =
          match_recording(*stage->recording, *stage->system, recipe.label, faults_);
    }
    // The system's own burn-in suits its own horizon.
    if (stage->burn_in > stage->steps && !scenario_.burn_in) {
      stage->burn_in = 0;
      faults_.notes.push_back(
          fmt::format("{} ends before its usual burn-in, so no step is left out", recipe.label));
    }
    if (stage->burn_in > stage->steps) {
      faults_.add(Place() / "burn_in", fmt::format("of {} leaves none of the {} steps of {}; lower it",
                                                   stage->burn_in, stage->steps, recipe.label));
    }
    return stage;
  }

  /// The measures as they will be reported. Notes in `needs_likelihood_` one that needs a filter's
  /// likelihood.
  std::vector<Reported> check_measures(const Setting& setting) {
    std::vector<Reported> own, referees;
    needs_likelihood_.clear();
    for (const Recipe& recipe : measures_) {
      const auto traits = traits_of(recipe, setting);
      if (!traits) continue;
      for (const int state : traits->truth) {
        if (std::ranges::count(setting.states_with_truth, state) > 0) continue;
        faults_.add(recipe.place,
                    fmt::format("{} needs the truth of state {}; name its column in /data/truth",
                                recipe.label, setting.system->description().states.names[state]));
      }
      if (traits->needs_referee && !scenario_.referee)
        faults_.add(recipe.place,
                    recipe.label + R"( is a distance to the referee; add one, as in "referee": "grid")");
      if (traits->needs_likelihood) needs_likelihood_ = recipe.label;
      own.push_back({recipe.label, traits->unit, traits->meaning, traits->cumulative});
      if (referee_ && traits->of_belief) referees.emplace_back(own.back()).name.insert(0, "referee-");
      if (referee_ && recipe.label.starts_with("referee-"))
        faults_.add(recipe.place / "label", "must not start with 'referee-'");
    }
    own.insert(own.end(), referees.begin(), referees.end());
    return own;
  }

  /// Its recipe is left empty after a fault.
  Tried try_filter(const Recipe& recipe, const Stage& stage) {
    if (scenario_.recorded && !recipe.tuned.empty())
      faults_.add(recipe.place,
                  R"(cannot be tuned on recorded data, which has no episodes to spare; use "sweep")");
    Tried tried{with_assumed_model(recipe, stage, planner_), ""};
    if (!tried.recipe) return tried;
    tried.crash = planner_.attempt(recipe, [&] {
      const auto filter = tried.recipe->try_build<Filter>(stage.setting, faults_);
      if (!filter) return tried.recipe.reset();
      tried.batch = filter->traits().batch;
      if (!needs_likelihood_.empty() && !filter->traits().gives_likelihood) {
        faults_.add(recipe.place, fmt::format("{} computes no likelihood, which the measure {} needs",
                                              recipe.label, needs_likelihood_));
      }
    });
    return tried;
  }

  Tried try_controller(const Recipe& recipe, const Stage& stage) {
    Tried tried{recipe, ""};
    tried.crash = planner_.attempt(recipe, [&] {
      const auto controller = recipe.try_build<Controller>(stage.setting, faults_);
      if (!controller) return tried.recipe.reset();
      tried.learns = controller->learner() != nullptr;
    });
    return tried;
  }

  std::vector<std::vector<Tried>> try_all(const std::vector<Candidates>& plugins, const Stage& stage,
                                          auto method) {
    std::vector<std::vector<Tried>> all;
    for (const Candidates& candidates : plugins) {
      all.emplace_back();
      for (const Recipe& recipe : candidates) {
        if (Tried tried = (this->*method)(recipe, stage); tried.recipe)
          all.back().push_back(std::move(tried));
      }
    }
    return all;
  }

  /// Completes the stage, and what its cells have in common.
  void furnish(Stage& stage, CellInfo& common) {
    common.measures = check_measures(stage.setting);
    common.states = stage.system->description().states;
    common.steps = stage.steps;
    common.batch =
        std::max(max_lanes, padded((1 << 20) / (stage.steps + 1)));  // it keeps every step's scores
    common.identity.add(stage.recipe.identity)
        .add(fmt::format("{} {}", stage.steps, stage.burn_in))
        .add(data_);
    stage.measures = measures_;
    for (const Recipe& measure : measures_) common.identity.add(measure.identity).add(measure.label);
    if (!referee_) return;
    const Tried referee = try_filter(*referee_, stage);
    if (!referee.crash.empty()) faults_.add(referee_->place, referee.crash);
    stage.referee = referee.recipe;
    if (referee.recipe) common.identity.add(referee.recipe->identity);
    common.batch = std::min(common.batch, std::max(max_lanes, referee.batch));  // they share the cache
  }

  void add_cells(const std::shared_ptr<Stage>& stage, CellInfo common) {
    furnish(*stage, common);
    auto controllers = try_all(controllers_, *stage, &FilterPlanner::try_controller);
    if (scenario_.recorded) controllers = {{Tried()}};
    for (const auto& filter_candidates : try_all(filters_, *stage, &FilterPlanner::try_filter)) {
      for (const auto& controller_candidates : controllers) {
        std::vector<std::shared_ptr<Cell>> candidates;
        for (const Tried& filter : filter_candidates) {
          for (const Tried& controller : controller_candidates)
            candidates.push_back(make_cell(stage, common, filter, controller));
        }
        planner_.add_cell(std::move(candidates));
      }
    }
  }

  std::shared_ptr<Cell> make_cell(const std::shared_ptr<const Stage>& stage, CellInfo info,
                                  const Tried& filter, Tried controller) {
    info.labels[1] = filter.recipe->label;
    info.labels[2] = controller.recipe ? controller.recipe->label : "recorded";
    info.tuned = filter.recipe->tuned;
    info.identity.add(filter.recipe->identity);
    info.batch = std::clamp(filter.batch, 1, info.batch);
    if (controller.recipe) {
      controller.recipe->assumed = filter.recipe->assumed;  // it knows no more than its filter does
      info.identity.add(controller.recipe->identity);
      info.tuned +=
          (info.tuned.empty() || controller.recipe->tuned.empty() ? "" : ",") + controller.recipe->tuned;
    }
    std::string crash = filter.crash.empty() ? controller.crash : filter.crash;
    std::shared_ptr<const Lesson> lesson;
    if (crash.empty() && controller.learns) {
      crash = planner_.attempt(filter.recipe->is_installed() ? *controller.recipe : *filter.recipe, [&] {
        lesson = syllabus_.lesson_for(stage, *filter.recipe, *controller.recipe);
      });
    }
    if (!crash.empty()) return std::make_shared<BrokenCell>(info, crash);
    auto cell = std::make_shared<FilterCell>(info, stage, *filter.recipe, controller.recipe);
    cell->lesson = lesson;
    return cell;
  }

  void add_broken_cells(CellInfo info, const std::string& crash) {
    for (const Candidates& filter : filters_) {
      for (std::size_t c = 0; c < std::max<std::size_t>(controllers_.size(), 1); ++c) {
        info.labels = {info.labels[0], filter[0].label,
                       controllers_.empty() ? "recorded" : controllers_[c][0].label};
        planner_.add_cell({std::make_shared<BrokenCell>(info, crash)});
      }
    }
  }

  [[nodiscard]] std::string identify_data() const {
    if (!scenario_.recording) return "";
    Json data = scenario_.document["data"];
    data["file"] = fingerprint_of_file(scenario_.folder / data["file"].get<std::string>());
    return data.dump();
  }

  Planner& planner_;
  const Scenario& scenario_;
  Faults& faults_;
  Syllabus syllabus_;
  std::vector<Recipe> systems_;
  std::vector<Candidates> filters_, controllers_;
  std::vector<Recipe> measures_;
  std::optional<Recipe> referee_;
  std::string needs_likelihood_, data_ = identify_data();
};

}  // namespace

void plan_filter_study(Planner& planner) { FilterPlanner(planner).add_cells(); }

}  // namespace filterbench::host
