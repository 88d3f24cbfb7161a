#include "filter_cell.hpp"

#include "scorer.hpp"
#include "tracer.hpp"

namespace filterbench::host {
namespace {

class FilterWorker final : public Worker {
 public:
  FilterWorker(const Stage& stage, ClosedLoop loop, int batch)
      : steps_(stage.steps), batch_(batch), loop_(std::move(loop)), tracer_(*stage.system, stage.steps) {
    const Periods periods = stage.system->description().states.periods;
    for (const std::string subject : {"filter", "referee"}) {
      if (subject == "referee" && !stage.referee) break;
      Scorer& scorer = scorers_.emplace_back(
          Scorer::Plan{subject, periods, stage.steps, stage.burn_in, stage.recording == nullptr});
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
    loop_.stopwatch.lap(measures_part);
  }

  int steps_, batch_;
  ClosedLoop loop_;
  Tracer tracer_;
  std::vector<Scorer> scorers_;
  std::size_t measures_ = 0;
};

}  // namespace

FilterCell::FilterCell(std::shared_ptr<const Stage> stage, Recipe filter, std::optional<Recipe> controller,
                       std::shared_ptr<const Lesson> lesson)
    : stage_(std::move(stage)),
      filter_(std::move(filter)),
      controller_(std::move(controller)),
      lesson_(std::move(lesson)) {
  labels = {stage_->setting.label, filter_.label, controller_ ? controller_->label : "recorded"};
  states = stage_->system->description().states.names;
}

std::unique_ptr<Worker> FilterCell::worker() const {
  const Setting& setting = stage_->setting;
  auto filter = filter_.build<Filter>(setting);
  auto controller = controller_ ? controller_->build<Controller>(setting) : nullptr;
  if (lesson_) {
    if (lesson_->source == Lesson::Source::none_yet) throw std::runtime_error(lesson_->error);
    prepare(*controller->learner(), stage_->steps, *filter);
    controller->learner()->use(lesson_->policy.weights, {});
  }
  ClosedLoop loop = stage_->loop(Phase::evaluation, std::move(filter), std::move(controller),
                                 stage_->referee ? stage_->referee->build<Filter>(setting) : nullptr);
  return std::make_unique<FilterWorker>(*stage_, std::move(loop), batch);
}

}  // namespace filterbench::host
