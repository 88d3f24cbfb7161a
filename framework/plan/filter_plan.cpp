// Crosses systems with filters and controllers, and sets aside the pairings that cannot work.
#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>

#include "assumption.hpp"
#include "filterbench/dense_limit.hpp"
#include "logs/log_match.hpp"
#include "per_row_files.hpp"
#include "replication.hpp"
#include "score/shared_states.hpp"
#include "training_planner.hpp"
#include "usual_measures.hpp"

namespace filterbench::host {
namespace {

/// What a filter of this model meets beyond x' = f(x, u) + w(dt) on lines and circles; or nothing.
std::string unusual_feature(const System& model, const Testbed& testbed) {
  if (model.description().states.is_curved()) return "rotations";
  if (model.disturbance() != nullptr) return "noise that enters inside f";
  if (model.process_covariance().map != nullptr || model.observation_covariance().map != nullptr)
    return "noise that depends on more than dt";
  return testbed.recording == nullptr && testbed.system->has_gaps()
             ? "observations that only some episodes get"
             : "";
}

/// What a smoother keeps of one episode.
double history_megabytes(const FilterTraits& traits, int steps) {
  return 8e-6 * traits.stored_per_step * (steps + 1);
}

class FilterPlanner {
 public:
  explicit FilterPlanner(Planner& planner)
      : planner_(planner),
        scenario_(planner.scenario),
        faults_(planner.faults),
        recording_(read_log()),
        probe_(planner.limits),
        training_planner_(scenario_.folder, planner.plan.training_jobs, planner.pairing_faults),
        systems_(planner.enlist("systems", Kind::system, scenario_.systems)),
        filters_(planner.enlist_tunable("filters", Kind::filter, scenario_.filters)),
        controllers_(planner.enlist_tunable("controllers", Kind::controller, scenario_.controllers)),
        measures_(planner.enlist("measures", Kind::measure, scenario_.measures)) {
    if (recording_) outline_logs();
    if (!scenario_.referee) return;
    for (PluginSpec& spec : planner.enlist("referee", Kind::filter, {*scenario_.referee})) {
      planner.plan.resolved["referee"] = spec.resolved();
      if (spec.entry->kind == Kind::smoother)
        faults_.add(spec.place, "must be a filter, and this is a smoother");
      referee_ = std::move(spec);
    }
  }

  void add_cells() {
    std::vector<std::shared_ptr<Testbed>> testbeds(systems_.size());
    std::vector<std::string> crashes;
    for (std::size_t s = 0; s < systems_.size(); ++s)
      crashes.push_back(planner_.attempt(systems_[s], [&] { testbeds[s] = make_testbed(systems_[s]); }));
    for (const auto& testbed : testbeds) {
      if (testbed) find_shared_states(*testbed, every_filter(), measures_, planner_);
    }
    if (!scenario_.lists_measures) drop_impossible_defaults(testbeds);
    add_implied_measures(testbeds);

    CellInfo blank;  // for the cells of a system that crashed
    blank.episodes = recording_ ? recording_->size() : scenario_.episodes;
    for (const PluginSpec& measure : measures_) blank.measures.push_back({measure.label, ""});
    std::vector<CellInfo> commons(systems_.size(), blank);
    std::vector<std::string> refusals(systems_.size());
    for (std::size_t s = 0; s < systems_.size(); ++s) {
      if (!testbeds[s]) continue;
      refusals[s] = furnish(*testbeds[s], commons[s]);
      if (refusals[s].empty()) blank.measures = commons[s].measures;
    }
    for (std::size_t s = 0; s < systems_.size(); ++s) {
      blank.labels[0] = commons[s].labels[0] = systems_[s].label;
      if (testbeds[s]) add_cells(testbeds[s], commons[s], refusals[s]);
      if (!crashes[s].empty()) add_broken_cells(blank, crashes[s]);
    }
  }

 private:
  static constexpr int most_states = 100000;
  static constexpr double batch_megabytes = 64;  ///< of what a smoother keeps

  /// A filter or a controller that has been tried on one testbed.
  struct Tried {
    std::optional<PluginSpec> spec;  ///< none for the controls of a log
    std::string crash{}, refusal{};
    FilterTraits traits{};
    bool learns = false, is_random = false;
    std::vector<FreeParameter> free{};
  };

  /// Null in a simulation, and after a fault.
  [[nodiscard]] std::shared_ptr<const Recording> read_log() const {
    if (!scenario_.recorded) return nullptr;
    auto log = read_recording(scenario_.document["data"], Place() / "data", scenario_.folder, faults_);
    return log ? std::make_shared<const Recording>(std::move(*log)) : nullptr;
  }

  [[nodiscard]] bool has_several_logs() const { return recording_ && recording_->size() > 1; }

  void outline_logs() {
    for (const RecordedEpisode& log : recording_->episodes) {
      auto& outlines = planner_.plan.logs;
      LogOutline outline{log.name, log.steps, recording_->block_edges(static_cast<int>(outlines.size()))};
      for (const int edge : log.times.empty() ? std::vector<int>() : outline.edges)
        outline.times.push_back(log.times[edge]);
      outlines.push_back(std::move(outline));
    }
    planner_.plan.tuning_episodes = recording_->size();
    for (const char* key : {"replicates", "tuning_episodes"}) {
      if (has_several_logs() && !scenario_.document.value(key, Json()).is_null())
        faults_.notes.push_back(fmt::format("/{} is not used with several recorded episodes", key));
    }
  }

  /// Every candidate, and the referee.
  [[nodiscard]] std::vector<const PluginSpec*> every_filter() const {
    std::vector<const PluginSpec*> all;
    for (const Candidates& candidates : filters_) {
      for (const PluginSpec& spec : candidates) all.push_back(&spec);
    }
    if (referee_) all.push_back(&*referee_);
    return all;
  }

  void drop_impossible_defaults(const std::vector<std::shared_ptr<Testbed>>& testbeds) {
    for (const auto& testbed : testbeds) {
      if (testbed)
        drop_densities(measure_choices_, SharedStates(*testbed).space().size(), every_filter(), faults_);
    }
    measures_ = planner_.enlist("measures", Kind::measure, measure_choices_);
  }

  /// Adds the measures that others ask to have beside them, on the same states, and to the default ones those
  /// that the systems' fields score by; unless the scenario lists them already.
  void add_implied_measures(const std::vector<std::shared_ptr<Testbed>>& testbeds) {
    std::vector<Choice> choices = measure_choices_;
    const auto add = [&](const std::string& name, const Json& states, const Place& place) {
      const std::string label = label_of_measure(name, states);
      const auto is_it = [&](const Choice& choice) {
        return choice.label == label ||
               (boost::iequals(choice.type, name) && choice.parameters.value("states", Json()) == states);
      };
      if (std::ranges::none_of(choices, is_it))
        choices.push_back({name, label, states.is_null() ? Json::object() : Json{{"states", states}}, place});
    };
    const auto lacks_truth = [](const auto& testbed) {
      return testbed && std::ssize(testbed->states_with_truth) < testbed->setting().dimension;
    };
    for (const auto& testbed : testbeds) {
      if (!testbed || scenario_.lists_measures || testbed->states_with_truth.empty()) continue;
      if (const std::string& name = testbed->system->description().error_measure; !name.empty())
        add(name, Json(), testbed->spec.place);
    }
    for (const PluginSpec& spec :
         std::ranges::none_of(testbeds, lacks_truth) ? measures_ : std::vector<PluginSpec>()) {
      std::optional<MeasureTraits> traits;
      Faults ignored;
      for (std::size_t s = 0; s < testbeds.size() && !traits; ++s) {
        if (testbeds[s]) traits = traits_of(spec, SharedStates(*testbeds[s]), ignored);
      }
      Json states = spec.parameters.value("states", Json());
      if (!states.is_array() || !states[0].is_string()) states = nullptr;
      for (const std::string& name : traits.value_or(MeasureTraits()).companions)
        add(name, states, spec.place);
    }
    measures_ = planner_.enlist("measures", Kind::measure, choices);
  }

  std::optional<MeasureTraits> traits_of(const PluginSpec& spec, const SharedStates& states, Faults& faults) {
    std::optional<MeasureTraits> traits;
    planner_.insist(spec, [&] {
      if (const auto measure = states.try_build(spec, faults)) traits = measure->traits();
    });
    return traits;
  }

  std::shared_ptr<Testbed> make_testbed(const PluginSpec& spec) {
    auto testbed = Testbed::of(spec, scenario_.seed, faults_);
    if (!testbed) return nullptr;
    const Description& system = testbed->system->description();
    if (std::max(system.states.size(), system.channels.size()) > most_states) {
      faults_.add(spec.place, fmt::format("has {} states and {} channels, and the limit is {} of each",
                                          system.states.size(), system.channels.size(), most_states));
      return nullptr;
    }
    testbed->steps = scenario_.steps.value_or(testbed->steps);
    testbed->burn_in = scenario_.burn_in.value_or(testbed->burn_in);
    int fewest_steps = testbed->steps;
    if (recording_) {
      testbed->recording = recording_;
      const auto [shortest, longest] =
          std::ranges::minmax_element(recording_->episodes, {}, &RecordedEpisode::steps);
      fewest_steps = shortest->steps, testbed->steps = longest->steps;
      testbed->states_with_truth =
          match_recording(*testbed->recording, *testbed->system, spec.label, faults_);
    }
    // The system's own burn-in suits its own horizon.
    if (testbed->burn_in > fewest_steps && !scenario_.burn_in) {
      testbed->burn_in = 0;
      faults_.notes.push_back(
          fmt::format("{} ends before its usual burn-in, so no step is left out", spec.label));
    }
    if (testbed->burn_in > fewest_steps) {
      faults_.add(Place() / "burn_in", fmt::format("of {} leaves none of the {} steps of {}; lower it",
                                                   testbed->burn_in, fewest_steps, spec.label));
    }
    return testbed;
  }

  /// The measures as they will be reported. Notes one that needs a filter's likelihood, and one that needs
  /// its innovations.
  std::vector<Reported> check_measures(const SharedStates& states) {
    std::vector<Reported> own, referees;
    needs_likelihood_.clear(), needs_innovations_.clear(), needs_seconds_.clear();
    for (const PluginSpec& spec : measures_) {
      const auto traits = traits_of(spec, states, planner_.pairing_faults);
      if (!traits) continue;
      for (const std::string& state : states.missing_truths(*traits)) {
        faults_.add(spec.place, fmt::format("{} needs the truth of state {}; name its column in /data/truth",
                                            spec.label, state));
      }
      if (traits->needs_referee && !scenario_.referee)
        faults_.add(spec.place,
                    spec.label + R"( is a distance to the referee; add one, as in "referee": "grid")");
      if (traits->needs_likelihood) needs_likelihood_ = spec.label;
      if (traits->needs_innovations) needs_innovations_ = spec.label;
      if (traits->timed) needs_seconds_ = spec.label;
      own.push_back(Reported::of(spec.label, *traits, Scored::filtered));
      if (referee_ && traits->of_belief)
        referees.push_back(Reported::of(spec.label, *traits, Scored::referee));
      if (referee_ && spec.label.starts_with(prefix_of(Scored::referee)))
        faults_.add(spec.place / "label", "must not start with 'referee-'");
    }
    own.insert(own.end(), referees.begin(), referees.end());
    return own;
  }

  void check_traits(const PluginSpec& spec, const FilterTraits& traits, const Testbed& testbed) {
    Faults& faults = planner_.pairing_faults;
    if (!needs_likelihood_.empty() && !traits.gives_likelihood) {
      faults.add(spec.place, fmt::format("{} computes no likelihood, which the measure {} needs", spec.label,
                                         needs_likelihood_));
    }
    if (!needs_innovations_.empty() && !traits.gives_innovations) {
      faults.add(spec.place, fmt::format("{} gives no innovations, which the measure {} needs (on {})",
                                         spec.label, needs_innovations_, testbed.spec.label));
    }
    if (!needs_seconds_.empty() && spec.entry->kind == Kind::smoother) {
      faults.add(spec.place, fmt::format("{} waits for the end of the episode, so it has no {}", spec.label,
                                         needs_seconds_));
    }
    if (const double needed = history_megabytes(traits, testbed.steps); needed > planner_.limits.megabytes) {
      faults.add(
          spec.place,
          fmt::format("{} would keep {:.0f} MB of an episode's {} steps, and the limit is {:.0f}; "
                      "use fewer steps or particles (on {})",
                      spec.label, needed, testbed.steps, planner_.limits.megabytes, testbed.spec.label));
    }
  }

  void check_fit(const PluginSpec& spec, const FilterTraits& traits) {
    const char* problem =
        !scenario_.recorded ? R"(can be fitted only to recorded "data"; in a simulation use {"tune": [...]})"
        : referee_ && &spec == &*referee_ ? "of the referee cannot be fitted; give it numbers"
        : !traits.gives_likelihood        ? "cannot be fitted by a filter that computes no likelihood"
        : traits.form == Form::particles  ? "cannot be fitted by a filter whose likelihood is random; fit it "
                                            "with ekf, ukf, gsf or grid, and "
                                            "give this filter the estimates"
                                          : nullptr;
    if (problem != nullptr) planner_.pairing_faults.add(spec.place / "model", problem);
  }

  Tried try_filter(const PluginSpec& spec, const Testbed& testbed) {
    if (recording_ && !has_several_logs() && !spec.tuned.empty()) {
      faults_.add(spec.place,
                  R"(cannot be tuned on a single log, which has no episodes to spare; name several )"
                  R"(in /data/episodes, or use "sweep")");
    }
    const auto assuming = with_assumed_models(spec, testbed, measures_, planner_);
    Tried tried{assuming.value_or(spec)};
    Faults& faults = planner_.pairing_faults;
    if (assuming) {
      tried.crash = planner_.attempt(spec, [&] {
        const auto filter = assuming->try_build<Filter>(testbed.setting(), faults);
        if (!filter) return;
        tried.traits = filter->traits();
        const System& model = assuming->assumed ? *assuming->assumed : *testbed.system;
        const std::string unusual = unusual_feature(model, testbed);
        if (!tried.traits.any_model && !unusual.empty()) {
          faults.add(spec.place, fmt::format("{} is not written for {} (on {}); see FilterTraits::any_model",
                                             spec.label, unusual, testbed.spec.label));
        }
        if (const int n = model.description().states.size();
            tried.traits.form == Form::mixture && n > most_dense) {
          faults.add(spec.place,
                     fmt::format("{} needs a full matrix over its {} states, and the limit is {} (on {})",
                                 spec.label, n, most_dense, testbed.spec.label));
        }
        check_traits(spec, tried.traits, testbed);
      });
    }
    if (assuming) tried.free = located_parameters(spec, *assuming, testbed, planner_);
    if (!tried.free.empty()) check_fit(spec, tried.traits);
    tried.refusal = planner_.take_refusal(spec);
    // The log is known to fit the system only while there is no fault.
    if (testbed.recording != nullptr && faults_.count() == 0 && tried.crash.empty() && tried.refusal.empty())
      tried.is_random =
          tried.traits.form == Form::particles || probe_.draws_random_numbers(*assuming, testbed);
    return tried;
  }

  Tried try_controller(const PluginSpec& spec, const Testbed& testbed) {
    Tried tried{spec};
    tried.crash = planner_.attempt(spec, [&] {
      const auto controller = spec.try_build<Controller>(testbed.setting(), planner_.pairing_faults);
      tried.learns = controller && controller->learner() != nullptr;
    });
    tried.refusal = planner_.take_refusal(spec);
    return tried;
  }

  /// A controller knows no more than its filter does.
  Tried with_model_of(const Tried& filter, const Tried& controller, const Testbed& testbed) {
    if (!controller.spec || !filter.spec->assumed || !filter.refusal.empty() || !controller.crash.empty())
      return controller;
    PluginSpec spec = *controller.spec;
    spec.model_spec = filter.spec->model_spec;
    spec.assumed = filter.spec->assumed;
    return try_controller(spec, testbed);
  }

  std::vector<std::vector<Tried>> try_all(const std::vector<Candidates>& plugins, const Testbed& testbed,
                                          auto method) {
    std::vector<std::vector<Tried>> all;
    for (const Candidates& candidates : plugins) {
      all.emplace_back();
      for (const PluginSpec& spec : candidates) all.back().push_back((this->*method)(spec, testbed));
    }
    return all;
  }

  /// Completes the testbed, and what its cells have in common. Returns why a measure or the referee cannot
  /// work on it, if one cannot.
  std::string furnish(Testbed& testbed, CellInfo& common) {
    const SharedStates shared(testbed);
    common.measures = check_measures(shared);
    if (!testbed.shared_states.empty()) {
      common.shared_states = shared.space().names;
      common.identity.add(Json(common.shared_states).dump());
      faults_.notes.push_back(
          fmt::format("on {}, every filter is scored on {} alone, since some model lacks the other states",
                      testbed.spec.label, first_names(common.shared_states)));
    }
    common.states = testbed.system->description().states;
    common.steps = testbed.steps;
    common.scored_states = testbed.system->description().scored_states;
    common.inputs = testbed.spec.files + data_;
    common.batch =
        std::max(max_lanes, padded((1 << 20) / (testbed.steps + 1)));  // it keeps every step's scores
    common.identity.add(testbed.spec.identity)
        .add(fmt::format("{} {}", testbed.steps, testbed.burn_in))
        .add(data_);
    testbed.measures = measures_;
    for (const PluginSpec& measure : measures_) common.identity.add(measure.identity).add(measure.label);
    std::string refusal = planner_.take_refusal(testbed.spec);
    if (refusal.empty()) planner_.note_that_it_works(testbed.spec);
    if (!referee_) return refusal;
    const Tried referee = try_filter(*referee_, testbed);
    if (!referee.crash.empty()) faults_.add(referee_->place, referee.crash);
    testbed.referee = referee.spec;
    common.identity.add(referee.spec->identity);
    common.batch = std::min(common.batch, std::max(max_lanes, referee.traits.batch));  // they share the cache
    common.is_random = referee.is_random;
    if (referee.is_random && !has_several_logs()) common.episodes = scenario_.replicates;
    if (referee.refusal.empty()) planner_.note_that_it_works(*referee_);
    return referee.refusal.empty() ? refusal : "as the referee, " + referee.refusal;
  }

  void add_cells(const std::shared_ptr<Testbed>& testbed, CellInfo common,
                 const std::string& testbed_refusal) {
    auto controllers = try_all(controllers_, *testbed, &FilterPlanner::try_controller);
    if (scenario_.recorded) controllers = {{Tried()}};
    for (const auto& filters : try_all(filters_, *testbed, &FilterPlanner::try_filter)) {
      for (const auto& rivals : controllers) {
        common.labels[1] = filters[0].spec->label;
        common.labels[2] = rivals[0].spec ? rivals[0].spec->label : "recorded";
        std::vector<Cell> candidates;
        std::string reason;
        for (const Tried& filter : filters) {
          for (const Tried& rival : rivals) {
            const Tried controller = with_model_of(filter, rival, *testbed);
            reason = !testbed_refusal.empty()  ? testbed_refusal
                     : !filter.refusal.empty() ? filter.refusal
                                               : controller.refusal;
            if (auto cell =
                    reason.empty() ? make_cell(testbed, common, filter, controller, reason) : std::nullopt)
              candidates.push_back(std::move(*cell));
          }
        }
        if (candidates.empty()) planner_.plan.inapplicable.push_back({common.labels, reason});
        planner_.add_cell(std::move(candidates));
      }
    }
  }

  /// Nothing, with the reason in `refusal`, if the controller cannot learn from the filter.
  std::optional<Cell> make_cell(const std::shared_ptr<const Testbed>& testbed, CellInfo info,
                                const Tried& filter, const Tried& controller, std::string& refusal) {
    info.tuned = filter.spec->tuned;
    info.identity.add(filter.spec->identity);
    info.plain = filter.traits.plain;
    if (const auto& model = filter.spec->assumed)
      info.states = *ModelMatch(model->description(), testbed->system->description()).space;
    info.batch = scenario_.recorded ? 1 : std::clamp(filter.traits.batch, 1, info.batch);
    info.smooths = filter.spec->entry->kind == Kind::smoother;
    if (const double each = history_megabytes(filter.traits, info.steps); each * info.batch > batch_megabytes)
      info.batch = std::max(1, static_cast<int>(batch_megabytes / each));
    per_row_files_.decide(*testbed, *filter.spec, info, faults_);
    info.is_random = info.is_random || filter.is_random;
    if (filter.is_random && !has_several_logs()) info.episodes = scenario_.replicates;
    if (controller.spec) {
      info.identity.add(controller.spec->identity);
      info.tuned +=
          (info.tuned.empty() || controller.spec->tuned.empty() ? "" : ",") + controller.spec->tuned;
    }
    std::string crash = filter.crash.empty() ? controller.crash : filter.crash;
    std::shared_ptr<const TrainingJob> job;
    if (crash.empty() && controller.learns) {
      crash = planner_.attempt(filter.spec->is_installed() ? *controller.spec : *filter.spec, [&] {
        job = training_planner_.job_for(testbed, *filter.spec, *controller.spec);
      });
      refusal = planner_.take_refusal(*controller.spec);
      if (!refusal.empty()) return std::nullopt;
    }
    planner_.note_that_it_works(*filter.spec);
    if (controller.spec) planner_.note_that_it_works(*controller.spec);
    if (job && job->source == TrainingJob::Source::loaded)
      info.identity.add(fingerprint(bytes_in(job->policy.weights)));
    if (!crash.empty()) return Cell{std::move(info), BrokenWork{crash}};
    return Cell{std::move(info),
                FilterWork{testbed, *filter.spec, filter.traits.form, controller.spec, {}, filter.free}, job};
  }

  void add_broken_cells(CellInfo info, const std::string& crash) {
    for (const Candidates& filter : filters_) {
      for (std::size_t c = 0; c < std::max<std::size_t>(controllers_.size(), 1); ++c) {
        info.labels = {info.labels[0], filter[0].label,
                       controllers_.empty() ? "recorded" : controllers_[c][0].label};
        planner_.add_cell({Cell{info, BrokenWork{crash}}});
      }
    }
  }

  /// By the numbers that were read, however the file spells them.
  [[nodiscard]] std::string identify_data() const {
    if (!recording_) return "";
    std::string all;
    const auto add = [&](const std::string& role, const Column& column) {
      all = fingerprint(all + role + fingerprint(bytes_in(column)));
    };
    constexpr std::array words{"observation", "control", "known", "truth"};
    for (const RecordedEpisode& log : recording_->episodes) {
      add("time", log.times);
      for (const LogSeries& series : log.series) {
        const std::string role = words[series.role] + (series.name.empty() ? "" : " " + series.name);
        if (!series.times.empty()) add(role + " time", series.times);
        for (const Column& column : series.columns) add(role, column);
      }
    }
    return all;
  }

  Planner& planner_;
  const Scenario& scenario_;
  Faults& faults_;
  std::shared_ptr<const Recording> recording_;
  RandomnessProbe probe_;
  TrainingPlanner training_planner_;
  std::vector<PluginSpec> systems_;
  std::vector<Candidates> filters_, controllers_;
  std::vector<Choice> measure_choices_ = scenario_.measures;
  std::vector<PluginSpec> measures_;
  std::optional<PluginSpec> referee_;
  PerRowFiles per_row_files_{scenario_, systems_, filters_};
  std::string needs_likelihood_, needs_innovations_, needs_seconds_, data_ = identify_data();
};

}  // namespace

void plan_filter_study(Planner& planner) { FilterPlanner(planner).add_cells(); }

}  // namespace filterbench::host
