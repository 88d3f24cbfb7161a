// Crosses problems with gains and particle counts.
#include "planner.hpp"

namespace filterbench::host {
namespace {

constexpr int most_dimensions = 1000;

/// What the cells of one problem have in common.
struct GainTestbed {
  CellInfo info;
  GainWork work;
  Setting setting;  ///< without a problem if that crashed
};

void add_gain_cells(Planner& planner, const GainTestbed& common, const Candidates& gains,
                    const std::vector<int>& counts, const std::string& problem_crash) {
  std::vector<std::vector<Cell>> cells(counts.size());
  std::string refusal;
  for (const PluginSpec& gain : gains) {
    Cell cell{common.info, BrokenWork()};
    GainWork work = common.work;
    work.gain = gain;
    cell.tuned = gain.tuned;
    cell.identity.add(gain.identity);
    const std::string crash = !problem_crash.empty() ? problem_crash : planner.attempt(gain, [&] {
      const auto solver = gain.try_build<Gain>(common.setting, planner.pairing_faults);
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
      work.particles = counts[i];
      cell.labels = {common.setting.label, gain.label, std::to_string(counts[i])};
      cell.work = work;
      if (!crash.empty()) cell.work = BrokenWork{crash};
      cells[i].push_back(cell);
    }
  }
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (cells[i].empty())
      planner.plan.inapplicable.push_back(
          {{common.setting.label, gains[0].label, std::to_string(counts[i])}, refusal});
    planner.add_cell(std::move(cells[i]));
  }
}

void check_gain_measures(Planner& planner, std::span<const PluginSpec> measures, const Setting& setting) {
  for (const PluginSpec& measure : measures) {
    planner.insist(measure, [&] {
      if (measure.try_build<GainMeasure>(setting, planner.faults) && setting.problem->exact() == nullptr)
        planner.faults.add(measure.place, "needs the exact gain, which " + setting.label + " does not have");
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
    crashes.push_back(
        planner.attempt(problems[p], [&] { built[p] = problems[p].try_build<Problem>({}, planner.faults); }));
    if (built[p]) ++(built[p]->fixed_particles() > 0 ? given : sampled);
    if (built[p] && built[p]->dimension() > most_dimensions)
      planner.faults.add(problems[p].place,
                         "has more dimensions than the limit of " + std::to_string(most_dimensions));
  }
  if (given > 0 && sampled > 0)
    planner.faults.add(Place() / "problems",
                       "mixes given particles with problems that are sampled; use two scenarios");

  GainTestbed common;
  common.work.seed = scenario.seed;
  common.info.episodes = given > 0 ? 1 : scenario.episodes;
  if (given > 0 && !scenario.lists_measures) {
    planner.plan.resolved.erase("measures");
  } else {
    common.work.measures = planner.enlist("measures", Kind::measure, scenario.measures);
  }
  for (const PluginSpec& measure : common.work.measures) {
    common.info.measures.push_back({measure.label, ""});
    common.info.identity.add(measure.identity).add(measure.label);
  }

  for (std::size_t p = 0; p < problems.size(); ++p) {
    if (!built[p] && crashes[p].empty()) continue;
    GainTestbed testbed = common;
    testbed.work.problem = std::make_shared<const PluginSpec>(problems[p]);
    testbed.info.identity.add(problems[p].identity);
    testbed.info.inputs = problems[p].files;
    testbed.setting =
        built[p] ? Setting::of(*built[p], problems[p].label) : Setting{.label = problems[p].label};
    if (built[p]) check_gain_measures(planner, testbed.work.measures, testbed.setting);
    const auto counts = built[p] && given > 0 ? std::vector{built[p]->fixed_particles()} : scenario.particles;
    for (const Candidates& candidates : gains)
      add_gain_cells(planner, testbed, candidates, counts, crashes[p]);
  }
}

}  // namespace filterbench::host
