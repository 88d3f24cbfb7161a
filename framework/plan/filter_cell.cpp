#include "filter_cell.hpp"

#include <set>

#include "filterbench/belief/chart.hpp"
#include "score/divergence.hpp"
#include "score/scorer.hpp"
#include "score/tracer.hpp"
#include "simulate/watched_system.hpp"

namespace filterbench::host {
namespace {

class FilterWorker final : public Worker {
 public:
  FilterWorker(const FilterCell& cell, Phase phase, const Testbed& testbed, ClosedLoop loop)
      : cell_(cell),
        phase_(phase),
        steps_(phase == Phase::pilot ? std::min(cell.steps, Cell::pilot_steps) : cell.steps),
        periods_(testbed.system->description().states.periods),
        chart_(testbed.system->description().states),
        loop_(std::move(loop)),
        tracer_(*testbed.system, steps_, testbed.recording == nullptr ? 3 : 1) {
    for (const std::string subject : {"filter", "referee"}) {
      if (subject == "referee" && !testbed.referee) break;
      Scorer& scorer = scorers_.emplace_back(Scorer::Plan{
          subject, periods_, steps_, std::min(testbed.burn_in, steps_), testbed.recording == nullptr});
      for (const PluginSpec& spec : testbed.measures) {
        auto measure = spec.build<Measure>(testbed.setting);
        if (subject == "filter") {
          scorer.add(spec.label, std::move(measure));
        } else if (measure->traits().of_belief) {
          scorer.add("referee-" + spec.label, std::move(measure));
        }
      }
      measures_ += scorer.size();
    }
  }

  Outcome run(int first_episode, int episodes) override {
    Outcome outcome;
    outcome.measures.resize(measures_);
    loop_.stopwatch = Stopwatch(part_count);
    for (int done = 0; done < episodes; done += cell_.batch)
      run_batch(first_episode + done, std::min(cell_.batch, episodes - done), outcome);
    outcome.part_seconds = loop_.stopwatch.cpu_seconds();
    for (auto& [cause, failure] : outcome.failures) {
      if (diagnosed_.insert(cause).second) failure.detail = cell_.diagnose(phase_, failure);
    }
    return outcome;
  }

 private:
  void run_batch(int first_episode, int episodes, Outcome& outcome) {
    loop_.start(first_episode, episodes);
    tracer_.start(first_episode, episodes);
    divergence_.start(episodes);
    for (Scorer& scorer : scorers_) scorer.start(episodes);
    for (int k = 0; k <= steps_; ++k) {
      if (k > 0) loop_.act();
      loop_.observe();
      const Scene scene = loop_.scene(ClosedLoop::subject), charted = chart_.of(scene);
      tracer_.record(loop_, charted.belief);
      scorers_[0].score(k, scene, charted);
      divergence_.check(charted);
      loop_.stopwatch.lap(measures_part);
      if (scorers_.size() == 1) continue;
      const Scene of_referee = loop_.scene(ClosedLoop::referee);
      scorers_[1].score(k, of_referee, chart_.of(of_referee));
      loop_.stopwatch.lap(referee_part);
    }
    std::span scores(outcome.measures);
    for (Scorer& scorer : scorers_) {
      scorer.finish(first_episode, scores, outcome);
      scores = scores.subspan(scorer.size());
    }
    tracer_.finish(outcome.traces);
    divergence_.finish(first_episode, outcome);
    loop_.stopwatch.lap(measures_part);
  }

  const FilterCell& cell_;
  Phase phase_;
  int steps_;
  Periods periods_;
  BeliefChart chart_;
  ClosedLoop loop_;
  Tracer tracer_;
  std::vector<Scorer> scorers_;
  std::size_t measures_ = 0;
  Divergence divergence_{periods_};
  std::set<std::string> diagnosed_;  ///< only the first failure of each cause is reported
};

}  // namespace

FilterCell::FilterCell(const CellInfo& info, std::shared_ptr<const Testbed> testbed, PluginSpec filter,
                       std::optional<PluginSpec> controller)
    : testbed_(std::move(testbed)), filter_(std::move(filter)), controller_(std::move(controller)) {
  CellInfo::operator=(info);
}

std::unique_ptr<Controller> FilterCell::controller_for(Filter& filter, Phase phase) const {
  auto controller = controller_ ? controller_->build<Controller>(testbed_->setting) : nullptr;
  if (training) {
    if (training->source == TrainingJob::Source::none_yet && phase != Phase::pilot)
      throw std::runtime_error(training->error);
    prepare(*controller->learner(), steps, filter);
    controller->learner()->use(training->policy.weights, {});
  }
  return controller;
}

std::unique_ptr<Worker> FilterCell::worker(Phase phase) const {
  const Setting& setting = testbed_->setting;
  auto filter = filter_.build<Filter>(setting);
  auto controller = controller_for(*filter, phase);
  return std::make_unique<FilterWorker>(
      *this, phase, *testbed_,
      testbed_->loop(phase, std::move(filter), std::move(controller),
                     testbed_->referee ? testbed_->referee->build<Filter>(setting) : nullptr));
}

std::string FilterCell::diagnose(Phase phase, const Failure& failure) const {
  const FilterTraits traits = filter_.build<Filter>(testbed_->setting)->traits();
  std::string finding;
  const WatchedSystem truth(*testbed_->system, 1, finding);
  PluginSpec watched = filter_;
  watched.assumed =
      std::make_shared<WatchedSystem>(filter_.assumed ? *filter_.assumed : *testbed_->system,
                                      traits.form == Form::mixture && !traits.plain ? max_lanes : 1, finding);
  auto filter = watched.build<Filter>(testbed_->setting);
  auto controller = controller_for(*filter, phase);
  ClosedLoop loop = testbed_->loop(phase, std::move(filter), std::move(controller), nullptr, &truth);
  loop.start(failure.first_episode, 1);
  for (int k = 0; k <= failure.first_step; ++k) {
    finding.clear();
    if (k > 0) loop.act();
    loop.observe();
  }
  return finding;
}

}  // namespace filterbench::host
