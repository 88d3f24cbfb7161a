// Crosses problems with gains and particle counts. A trial's particles do not depend on the gain.
#include "plan/planner.hpp"
#include "simulate/stopwatch.hpp"
#include "simulate/streams.hpp"

namespace filterbench::host {
namespace {

enum GainPart : std::uint8_t { problem_part, gain_part, gain_measures_part, gain_part_count };

struct GainCell final : Cell {
  std::shared_ptr<const Problem> problem;
  Setting setting;
  PluginSpec gain;
  std::vector<PluginSpec> measure_specs;
  int particles = 0;
  std::uint64_t seed = 0;

  [[nodiscard]] std::unique_ptr<Worker> worker(Phase phase) const override;
};

class GainWorker final : public Worker {
 public:
  GainWorker(const GainCell& cell, Phase phase)
      : cell_(cell),
        gain_(cell.gain.build<Gain>(cell.setting)),
        streams_(cell.seed, phase),
        forcing_(1, cell.particles) {
    for (const PluginSpec& spec : cell.measure_specs)
      measures_.push_back(spec.build<GainMeasure>(cell.setting));
    for (Buffer* buffer : {&trial_.x, &trial_.estimate})
      buffer->shape(cell.setting.dimension, cell.particles);
    fill(trial_.exact.shape(cell.setting.dimension, cell.particles), not_a_number);
  }

  Outcome run(int first_trial, int trials) override {
    Outcome outcome;
    outcome.measures.resize(measures_.size());
    Stopwatch stopwatch(gain_part_count);
    const Block x = trial_.x.block(), estimate = trial_.estimate.block(), exact = trial_.exact.block();
    for (int trial = first_trial; trial < first_trial + trials; ++trial) {
      cell_.problem->sample(streams_.initial.at(trial, 0).of_episode(0), x, forcing_.block());
      if (const GainFunction* answer = cell_.problem->exact()) answer->evaluate(x, exact);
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
  const GainCell& cell_;
  std::unique_ptr<Gain> gain_;
  std::vector<std::unique_ptr<GainMeasure>> measures_;
  Streams streams_;
  GainTrace trial_;
  Buffer forcing_;
};

std::unique_ptr<Worker> GainCell::worker(Phase phase) const {
  return std::make_unique<GainWorker>(*this, phase);
}

constexpr int most_dimensions = 1000;

/// `common` has its problem and measures, unless the problem crashed.
void add_gain_cells(Planner& planner, const GainCell& common, const Candidates& gains,
                    const std::vector<int>& counts, const std::string& problem_crash) {
  std::vector<std::vector<std::shared_ptr<Cell>>> cells(counts.size());
  std::string refusal;
  for (const PluginSpec& gain : gains) {
    GainCell cell = common;
    cell.gain = gain;
    cell.tuned = gain.tuned;
    cell.identity.add(gain.identity);
    const std::string crash = !problem_crash.empty() ? problem_crash : planner.attempt(gain, [&] {
      const auto solver = gain.try_build<Gain>(cell.setting, planner.pairing_faults);
      if (solver && solver->traits().knows_density) cell.advantage = "uses the true density";
    });
    if (const std::string reason = planner.take_refusal(gain); !reason.empty()) {
      refusal = reason;
      continue;
    }
    planner.note_that_it_works(gain);
    if (!gain.tuned.empty() && cell.measures.empty())
      planner.faults.add(gain.place, R"(cannot be tuned without an exact gain to score it by; use "sweep")");
    for (std::size_t i = 0; i < counts.size(); ++i) {
      cell.particles = counts[i];
      cell.labels = {cell.setting.label, gain.label, std::to_string(counts[i])};
      cells[i].push_back(crash.empty() ? std::shared_ptr<Cell>(std::make_shared<GainCell>(cell))
                                       : std::make_shared<BrokenCell>(cell, crash));
    }
  }
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (cells[i].empty())
      planner.plan.inapplicable.push_back(
          {{common.setting.label, gains[0].label, std::to_string(counts[i])}, refusal});
    planner.add_cell(std::move(cells[i]));
  }
}

void check_gain_measures(Planner& planner, const GainCell& cell) {
  for (const PluginSpec& measure : cell.measure_specs) {
    planner.insist(measure, [&] {
      if (measure.try_build<GainMeasure>(cell.setting, planner.faults) && cell.problem->exact() == nullptr)
        planner.faults.add(measure.place,
                           "needs the exact gain, which " + cell.setting.label + " does not have");
    });
  }
}

}  // namespace

void plan_gain_study(Planner& planner) {
  const Scenario& scenario = planner.scenario;
  const auto problems = planner.enlist("problems", Kind::problem, scenario.problems);
  const auto gains = planner.enlist_tunable("gains", Kind::gain, scenario.gains);
  std::vector<std::shared_ptr<const Problem>> built(problems.size());
  std::vector<std::string> crashes;
  int given = 0, sampled = 0;
  for (std::size_t p = 0; p < problems.size(); ++p) {
    crashes.push_back(planner.attempt(problems[p], [&] {
      built[p] = problems[p].try_build<Problem>({.folder = scenario.folder}, planner.faults);
    }));
    if (built[p]) ++(built[p]->fixed_particles() > 0 ? given : sampled);
    if (built[p] && built[p]->dimension() > most_dimensions)
      planner.faults.add(problems[p].place,
                         "has more dimensions than the limit of " + std::to_string(most_dimensions));
  }
  if (given > 0 && sampled > 0)
    planner.faults.add(Place() / "problems",
                       "mixes given particles with problems that are sampled; use two scenarios");

  GainCell common;
  common.seed = scenario.seed;
  common.episodes = given > 0 ? 1 : scenario.episodes;
  if (given > 0 && !scenario.lists_measures) {
    planner.plan.resolved.erase("measures");
  } else {
    common.measure_specs = planner.enlist("measures", Kind::measure, scenario.measures);
  }
  for (const PluginSpec& measure : common.measure_specs) {
    common.measures.push_back({measure.label, ""});
    common.identity.add(measure.identity).add(measure.label);
  }

  for (std::size_t p = 0; p < problems.size(); ++p) {
    if (!built[p] && crashes[p].empty()) continue;
    GainCell cell = common;
    cell.problem = built[p];
    cell.identity.add(problems[p].identity);
    cell.inputs = problems[p].files;
    cell.setting = {.label = problems[p].label,
                    .dimension = built[p] ? built[p]->dimension() : 0,
                    .problem = built[p].get()};
    if (built[p]) check_gain_measures(planner, cell);
    const auto counts = built[p] && given > 0 ? std::vector{built[p]->fixed_particles()} : scenario.particles;
    for (const Candidates& candidates : gains) add_gain_cells(planner, cell, candidates, counts, crashes[p]);
  }
}

}  // namespace filterbench::host
