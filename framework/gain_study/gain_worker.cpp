#include "gain_worker.hpp"

#include "simulate/stopwatch.hpp"

namespace filterbench::host {
namespace {

enum GainPart : std::uint8_t { problem_part, gain_part, gain_measures_part, gain_part_count };

class GainWorker final : public Worker {
 public:
  GainWorker(const CellInfo& cell, const GainWork& work, const Problem& problem, Phase phase)
      : cell_(cell), problem_(problem), streams_(work.seed, phase), forcing_(1, work.particles) {
    const Setting setting = Setting::of(problem, work.problem->label);
    gain_ = work.gain.build<Gain>(setting);
    for (const PluginSpec& spec : work.measures) measures_.push_back(spec.build<GainMeasure>(setting));
    for (Buffer* buffer : {&trial_.x, &trial_.estimate}) buffer->shape(setting.dimension, work.particles);
    fill(trial_.exact.shape(setting.dimension, work.particles), not_a_number);
  }

  Outcome run(int first_trial, int trials) override {
    Outcome outcome;
    outcome.measures.resize(measures_.size());
    Stopwatch stopwatch(gain_part_count);
    const Block x = trial_.x.block(), estimate = trial_.estimate.block(), exact = trial_.exact.block();
    for (int trial = first_trial; trial < first_trial + trials; ++trial) {
      problem_.sample(streams_.initial.at(trial, 0).of_episode(0), x, forcing_.block());
      if (const GainFunction* answer = problem_.exact()) answer->evaluate(x, exact);
      stopwatch.lap(problem_part);
      gain_->draw_from(streams_.filter.at(trial, 0).of_episode(0));
      gain_->solve(x, forcing_.block())->evaluate(x, estimate);
      stopwatch.lap(gain_part);
      for (std::size_t m = 0; m < measures_.size(); ++m) {
        const double score = measures_[m]->score(estimate, exact);
        outcome.measures[m].final.push_back(std::isfinite(score) ? score : not_a_number);
        if (!std::isfinite(score))
          outcome.note_failure(cell_.measures[m].name + " is not finite", {1, trial, 0});
      }
      if (trial == 0) outcome.gains = trial_;
      stopwatch.lap(gain_measures_part);
    }
    outcome.part_seconds = stopwatch.cpu_seconds();
    return outcome;
  }

 private:
  const CellInfo& cell_;
  const Problem& problem_;
  std::unique_ptr<Gain> gain_;
  std::vector<std::unique_ptr<GainMeasure>> measures_;
  Streams streams_;
  GainTrace trial_;
  Buffer forcing_;
};

}  // namespace

std::unique_ptr<Worker> gain_worker(const Cell& cell, const Problem& problem, Phase phase) {
  return std::make_unique<GainWorker>(cell, std::get<GainWork>(cell.work), problem, phase);
}

}  // namespace filterbench::host
