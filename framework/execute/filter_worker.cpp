#include "filter_worker.hpp"

#include <set>

#include "filterbench/belief/chart.hpp"
#include "score/divergence.hpp"
#include "score/scorer.hpp"
#include "score/shared_states.hpp"
#include "score/step_timer.hpp"
#include "score/tracer.hpp"
#include "simulate/watched_system.hpp"
#include "speed_samples.hpp"

namespace filterbench::host {
namespace {

std::optional<PluginSpec> with_models(const std::optional<PluginSpec>& spec) {
  return spec ? std::optional(spec->with_models()) : std::nullopt;
}

int episodes_observed(const Observation& y, int episodes) {
  if (!y.has_gaps) return y.present.empty() ? 0 : episodes;
  int count = 0;
  for (int e = 0; e < episodes; ++e)
    count += std::ranges::any_of(y.present, [&](int c) { return !std::isnan(y.values(c, e)); }) ? 1 : 0;
  return count;
}

class FilterWorker final : public Worker {
 public:
  FilterWorker(const Cell& cell, const FilterWork& work, const Testbed& testbed, Phase phase)
      : cell_(cell),
        testbed_(testbed),
        setting_(testbed.setting()),
        filter_(work.filter.with_models()),
        controller_(with_models(work.controller)),
        referee_(with_models(testbed.referee)),
        form_(work.form),
        phase_(phase),
        steps_(cell.steps),
        shared_(testbed),
        periods_(shared_.space().periods),
        loop_(make_loop(filter_, referee_)),
        scenes_(shared_, testbed.system->description().states, loop_),
        tracer_(testbed, loop_.match(ClosedLoop::subject),
                phase == Phase::tuning ? Tracer::none
                : cell.per_row         ? Tracer::per_row
                                       : Tracer::coarse),
        samples_(loop_.stopwatch, testbed.usual_steps() + 1) {
    for (const Scored belief : {Scored::filtered, Scored::referee}) {
      if (belief == Scored::referee && !testbed.referee) break;
      Scorer& scorer = scorers_.emplace_back(
          Scorer::Plan{belief, periods_, steps_, std::min(testbed.burn_in, steps_),
                       testbed.recording == nullptr, cell.per_row && phase != Phase::tuning});
      for (const PluginSpec& spec : testbed.measures) {
        auto measure = shared_.build(spec);
        if (belief == Scored::filtered || measure->traits().of_belief)
          scorer.add(prefix_of(belief) + spec.label, std::move(measure));
      }
      measures_ += scorer.size();
    }
    if (scorers_[0].needs_seconds()) timer_.emplace([&] { return make_loop(filter_, std::nullopt); });
  }

  Outcome run(int first_episode, int episodes) override {
    samples_.start();
    Outcome outcome = run_batches(first_episode, episodes);
    samples_.finish();
    outcome.part_seconds = samples_.part_seconds;
    if (testbed_.recording != nullptr) outcome.timings = samples_.timings;
    for (auto& [cause, failure] : outcome.failures) {
      if (cause.ends_with("is not finite") && diagnosed_.insert(cause).second)
        failure.detail = diagnose(failure);
    }
    return outcome;
  }

  void add_timings(int first_episode, int episodes, Outcome& outcome) override {
    // Only a smoother, or a filter with a few slow steps, has too few timings after a long run.
    const double seconds = outcome.cpu_seconds;
    const int wanted = seconds < 0.02 ? SpeedSamples::wanted : seconds < 0.5 ? SpeedSamples::fewest : 0;
    const auto share = static_cast<std::size_t>((wanted + cell_.episodes - 1) / cell_.episodes);
    if (testbed_.recording == nullptr || cell_.episodes >= wanted || outcome.timings.size() >= share) return;
    if (outcome.timings.size() == 1) outcome.timings.clear();  // it was short, or cold
    samples_.start();
    while (outcome.timings.size() + samples_.timings.size() < share) run_batches(first_episode, episodes);
    outcome.timings.insert(outcome.timings.end(), samples_.timings.begin(), samples_.timings.end());
  }

 private:
  Outcome run_batches(int first_episode, int episodes) {
    Outcome outcome;
    outcome.measures.resize(measures_);
    for (int done = 0; done < episodes; done += cell_.batch)
      run_batch(first_episode + done, std::min(cell_.batch, episodes - done), outcome);
    return outcome;
  }

  /// `stand_in` makes the truth in place of the system.
  [[nodiscard]] ClosedLoop make_loop(const PluginSpec& filter_spec, const std::optional<PluginSpec>& referee,
                                     const System* stand_in = nullptr) const {
    auto filter = filter_spec.build<Filter>(setting_);
    auto controller = controller_ ? controller_->build<Controller>(setting_) : nullptr;
    if (const auto& training = cell_.training) {
      if (training->source == TrainingJob::Source::none_yet && phase_ != Phase::pilot)
        throw std::runtime_error(training->error);
      prepare(*controller->learner(), testbed_.steps, *filter);
      controller->learner()->use(training->policy.weights, {});
      if (training->runs_teacher()) controller = controller->learner()->take_fallback();
    }
    return testbed_.loop(phase_, std::move(filter), std::move(controller),
                         referee ? referee->build<Filter>(setting_) : nullptr, stand_in);
  }

  void run_batch(int first_episode, int episodes, Outcome& outcome) {
    const int steps = std::min(steps_, testbed_.steps_of(first_episode));
    const Recording* logs = testbed_.recording.get();
    if (timer_) samples_.leave_out([&] { timer_->time(first_episode, episodes, steps); });
    tracer_.start(first_episode, episodes, steps);
    divergence_.start(episodes);
    for (Scorer& scorer : scorers_) {
      logs == nullptr ? scorer.start(episodes)
                      : scorer.start(episodes, logs->block_edges(first_episode),
                                     first_episode % logs->size() * most_blocks(logs->size()));
    }
    loop_.stopwatch.lap(measures_part);
    loop_.start(first_episode, episodes);
    loop_.wants_innovations = scorers_[0].needs_innovations() || tracer_.needs_innovations();
    loop_.smooth(steps);
    for (int k = 0; k <= steps; ++k) {
      if (k > 0) loop_.act();
      loop_.observe();
      outcome.updates += episodes_observed(loop_.observation(), episodes);
      Scene scene = loop_.scene(ClosedLoop::subject);
      if (timer_) scene.seconds = timer_->seconds_at(k);
      const Scene charted = scenes_.of(scene, ClosedLoop::subject);
      tracer_.record(scene, loop_.observation());
      scorers_[0].score(k, scene, charted);
      if (!testbed_.states_with_truth.empty()) divergence_.check(charted);
      loop_.stopwatch.lap(measures_part);
      if (scorers_.size() > 1) {
        const Scene of_referee = loop_.scene(ClosedLoop::referee);
        scorers_[1].score(k, of_referee, scenes_.of(of_referee, ClosedLoop::referee));
        loop_.stopwatch.lap(referee_part);
      }
      samples_.count_step();
      if (logs != nullptr && !cell_.smooths) samples_.cut_if_due();  // a smoother's steps are taken twice
    }
    std::span scores(outcome.measures);
    for (Scorer& scorer : scorers_) {
      scorer.finish(first_episode, scores, outcome);
      scores = scores.subspan(scorer.size());
    }
    tracer_.finish(outcome);
    divergence_.finish(first_episode, outcome);
    for (const auto& [name, total] : loop_.filter().tallies()) outcome.tallies[name] += total;
    loop_.stopwatch.lap(measures_part);
    if (logs != nullptr) samples_.cut_if_due();
  }

  /// Runs an episode again up to the step at which it failed, and says which formula had no value there.
  /// Empty if each had one.
  [[nodiscard]] std::string diagnose(const Failure& failure) const {
    std::string finding;
    const WatchedSystem truth(*testbed_.system, 1, finding);
    PluginSpec watched = filter_;
    watched.assumed =
        std::make_shared<WatchedSystem>(filter_.assumed ? *filter_.assumed : *testbed_.system,
                                        form_ == Form::mixture && !cell_.plain ? max_lanes : 1, finding);
    ClosedLoop loop = make_loop(watched, std::nullopt, &truth);
    loop.start(failure.first_episode, 1);
    // A smoother carries a failure back to the steps before it.
    const int last = cell_.smooths ? testbed_.steps_of(failure.first_episode) : 0;
    for (int k = 0; k <= failure.first_step || (finding.empty() && k <= last); ++k) {
      finding.clear();
      if (k > 0) loop.act();
      loop.observe();
    }
    if (finding.empty()) return finding;
    if (failure.first_step == 0 && testbed_.system->description().controls.size() > 0)
      finding +=
          R"(; the controls are 0 before the first step, so an observation that needs them takes "observed_at_start": false)";
    if (testbed_.recording == nullptr) return finding;
    return testbed_.recording->episode(failure.first_episode).at_step(failure.first_step, finding);
  }

  const Cell& cell_;
  const Testbed& testbed_;
  Setting setting_;
  PluginSpec filter_;
  std::optional<PluginSpec> controller_, referee_;
  Form form_;
  Phase phase_;
  int steps_;
  SharedStates shared_;
  Periods periods_;
  ClosedLoop loop_;
  SharedScenes scenes_;
  Tracer tracer_;
  SpeedSamples samples_;
  std::optional<StepTimer> timer_;
  std::vector<Scorer> scorers_;
  std::size_t measures_ = 0;
  Divergence divergence_{periods_};
  std::set<std::string> diagnosed_;  ///< only the first failure of each cause is reported
};

/// Gives each recorded episode the filter that was chosen on the others.
class HeldOutWorker final : public Worker {
 public:
  HeldOutWorker(const Cell& cell, const Testbed& testbed, Phase phase)
      : cell_(cell), testbed_(testbed), phase_(phase) {}

  Outcome run(int first_episode, int episodes) override {
    Outcome outcome;
    FilterWork work = std::get<FilterWork>(cell_.work);
    for (int episode = first_episode; episode < first_episode + episodes; ++episode) {
      work.filter = work.filter_by_episode[episode];
      outcome.append(latest_.emplace(cell_, work, testbed_, phase_).run(episode, 1));
    }
    return outcome;
  }

  void add_timings(int first_episode, int episodes, Outcome& outcome) override {
    latest_->add_timings(first_episode + episodes - 1, 1, outcome);
  }

 private:
  const Cell& cell_;
  const Testbed& testbed_;
  Phase phase_;
  std::optional<FilterWorker> latest_;
};

}  // namespace

std::unique_ptr<Worker> filter_worker(const Cell& cell, const Testbed& testbed, Phase phase) {
  const auto& work = std::get<FilterWork>(cell.work);
  if (!work.filter_by_episode.empty()) return std::make_unique<HeldOutWorker>(cell, testbed, phase);
  return std::make_unique<FilterWorker>(cell, work, testbed, phase);
}

}  // namespace filterbench::host
