#include "filter_cell.hpp"

#include "divergence.hpp"
#include "scorer.hpp"
#include "tracer.hpp"

namespace filterbench::host {
namespace {

class FilterWorker final : public Worker {
 public:
  FilterWorker(const Stage& stage, int steps, ClosedLoop loop, int batch)
      : steps_(steps),
        batch_(batch),
        periods_(stage.system->description().states.periods),
        loop_(std::move(loop)),
        tracer_(*stage.system, steps) {
    for (const std::string subject : {"filter", "referee"}) {
      if (subject == "referee" && !stage.referee) break;
      Scorer& scorer = scorers_.emplace_back(
          Scorer::Plan{subject, periods_, steps, std::min(stage.burn_in, steps), stage.recording == nullptr});
      for (const Recipe& recipe : stage.measures) {
        auto measure = recipe.build<Measure>(stage.setting);
        if (subject == "filter") {
          scorer.add(recipe.label, std::move(measure));
        } else if (measure->traits().of_belief) {
          scorer.add("referee-" + recipe.label, std::move(measure));
        }
      }
      measures_ += scorer.size();
    }
  }

  Outcome run(int first_episode, int episodes) override {
    Outcome outcome;
    outcome.measures.resize(measures_);
    loop_.stopwatch = Stopwatch(part_count);
    for (int done = 0; done < episodes; done += batch_)
      run_batch(first_episode + done, std::min(batch_, episodes - done), outcome);
    outcome.part_seconds = loop_.stopwatch.cpu_seconds();
    return outcome;
  }

 private:
  void run_batch(int first_episode, int episodes, Outcome& outcome) {
    loop_.start(first_episode, episodes);
    tracer_.start(first_episode, episodes);
    for (Scorer& scorer : scorers_) scorer.start(episodes);
    for (int k = 0; k <= steps_; ++k) {
      if (k > 0) loop_.act();
      loop_.observe();
      tracer_.record(loop_);
      scorers_[0].score(k, loop_.scene(ClosedLoop::subject));
      loop_.stopwatch.lap(measures_part);
      if (scorers_.size() == 1) continue;
      scorers_[1].score(k, loop_.scene(ClosedLoop::referee));
      loop_.stopwatch.lap(referee_part);
    }
    std::span scores(outcome.measures);
    for (Scorer& scorer : scorers_) {
      scorer.finish(first_episode, scores, outcome);
      scores = scores.subspan(scorer.size());
    }
    tracer_.finish(outcome.traces);
    outcome.diverged += divergence_.count(loop_.scene(ClosedLoop::subject));
    loop_.stopwatch.lap(measures_part);
  }

  int steps_, batch_;
  Periods periods_;
  ClosedLoop loop_;
  Tracer tracer_;
  std::vector<Scorer> scorers_;
  std::size_t measures_ = 0;
  Divergence divergence_{periods_};
};

}  // namespace

FilterCell::FilterCell(const CellInfo& info, std::shared_ptr<const Stage> stage, Recipe filter,
                       std::optional<Recipe> controller)
    : stage_(std::move(stage)), filter_(std::move(filter)), controller_(std::move(controller)) {
  CellInfo::operator=(info);
}

std::unique_ptr<Worker> FilterCell::worker(Phase phase) const {
  const Setting& setting = stage_->setting;
  auto filter = filter_.build<Filter>(setting);
  auto controller = controller_ ? controller_->build<Controller>(setting) : nullptr;
  if (lesson) {
    if (lesson->source == Lesson::Source::none_yet && phase != Phase::pilot)
      throw std::runtime_error(lesson->error);
    prepare(*controller->learner(), steps, *filter);
    controller->learner()->use(lesson->policy.weights, {});
  }
  ClosedLoop loop = stage_->loop(phase, std::move(filter), std::move(controller),
                                 stage_->referee ? stage_->referee->build<Filter>(setting) : nullptr);
  return std::make_unique<FilterWorker>(*stage_, phase == Phase::pilot ? std::min(steps, pilot_steps) : steps,
                                        std::move(loop), batch);
}

}  // namespace filterbench::host
