// Crosses problems with gains and particle counts. A trial's particles do not depend on the gain.
#include "plan.hpp"
#include "stopwatch.hpp"
#include "streams.hpp"

namespace filterbench::host {
namespace {

enum GainPart : std::uint8_t { problem_part, gain_part, gain_measures_part, gain_part_count };

struct GainCell final : Cell {
  std::shared_ptr<const Problem> problem;
  Setting setting;
  Recipe gain;
  std::vector<Recipe> measure_recipes;
  int particles = 0;
  std::uint64_t seed = 0;

  [[nodiscard]] std::unique_ptr<Worker> worker() const override;
};

class GainWorker final : public Worker {
 public:
  explicit GainWorker(const GainCell& cell)
      : cell_(cell),
        gain_(cell.gain.build<Gain>(cell.setting)),
        stream_(Streams(cell.seed, Phase::evaluation).initial),
        forcing_(1, cell.particles) {
    for (const Recipe& recipe : cell.measure_recipes)
      measures_.push_back(recipe.build<GainMeasure>(cell.setting));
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
      cell_.problem->sample(stream_.at(trial, 0).of_episode(0), x, forcing_.block());
      if (const GainFunction* answer = cell_.problem->exact()) answer->evaluate(x, exact);
      stopwatch.lap(problem_part);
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
  Random stream_;
  GainTrace trial_;
  Buffer forcing_;
};

std::unique_ptr<Worker> GainCell::worker() const { return std::make_unique<GainWorker>(*this); }

}  // namespace

void plan_gain_study(const Scenario& scenario, const Registry& registry, Plan& plan, Faults& faults) {
  plan.overs = {"final"};
  plan.parts = {"problem", "gain", "measures"};
  const auto problems = plan.enlist("problems", registry, Kind::problem, scenario.problems, faults);
  const auto gains = plan.enlist("gains", registry, Kind::gain, scenario.gains, faults);
  GainCell cell;
  cell.seed = scenario.seed;
  std::vector<std::shared_ptr<const Problem>> built;
  for (const Recipe& problem : problems)
    built.emplace_back(problem.try_build<Problem>({.folder = scenario.folder}, faults));
  const auto given = std::ranges::count_if(
      built, [](const auto& problem) { return problem && problem->fixed_particles() > 0; });
  if (given > 0 &&
      given < std::ranges::count_if(built, [](const auto& problem) { return problem != nullptr; })) {
    faults.add(Place() / "problems",
               "mixes given particles with problems that are sampled; use two scenarios");
  }
  cell.episodes = given > 0 ? 1 : scenario.episodes;
  if (given > 0 && !scenario.lists_measures) {
    plan.resolved.erase("measures");
  } else {
    cell.measure_recipes = plan.enlist("measures", registry, Kind::measure, scenario.measures, faults);
  }
  for (const Recipe& measure : cell.measure_recipes) cell.measures.push_back({measure.label, ""});

  for (std::size_t p = 0; p < problems.size(); ++p) {
    const Recipe& problem = problems[p];
    cell.problem = built[p];
    if (!cell.problem) continue;
    cell.setting = {
        .label = problem.label, .dimension = cell.problem->dimension(), .problem = cell.problem.get()};
    for (const Recipe& measure : cell.measure_recipes) {
      if (measure.try_build<GainMeasure>(cell.setting, faults) && cell.problem->exact() == nullptr) {
        faults.add(measure.place, "needs the exact gain, which " + problem.label + " does not have");
      }
    }
    for (const Recipe& gain : gains) {
      const auto solver = gain.try_build<Gain>(cell.setting, faults);
      if (!solver) continue;
      cell.advantage = solver->traits().knows_density ? "uses the true density" : "";
      cell.gain = gain;
      for (const int particles :
           given > 0 ? std::vector{cell.problem->fixed_particles()} : scenario.particles) {
        cell.particles = particles;
        cell.labels = {problem.label, gain.label, std::to_string(particles)};
        plan.cells.push_back(std::make_unique<GainCell>(cell));
      }
    }
  }
}

}  // namespace filterbench::host
