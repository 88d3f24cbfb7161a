#include "plan.hpp"

#include <fmt/format.h>

#include "planner.hpp"

namespace filterbench::host {
namespace {

/// The first measure that the exact filter wins, or else the first that a filter cannot improve by merely
/// claiming more. Where only controllers compete any loss will do, and so will the referee's claim.
std::string usual_objective(const CellInfo& cell, const Scenario& scenario) {
  const bool of_controllers = scenario.filters.size() == 1 && scenario.controllers.size() > 1;
  const auto proper = std::ranges::find(cell.measures, true, &Reported::proper);
  if (!of_controllers && proper != cell.measures.end()) return proper->name;
  for (const Reported& measure : cell.measures) {
    if (measure.meaning != Meaning::claim && measure.meaning != Meaning::reference) return measure.name;
    if (measure.meaning == Meaning::claim && of_controllers && cell.find("referee-" + measure.name) >= 0)
      return "referee-" + measure.name;
  }
  return cell.measures.empty() ? "" : cell.measures[0].name;
}

void settle_objective(const Scenario& scenario, Plan& plan, Faults& faults) {
  const CellInfo& cell = *plan.cells[0];
  auto& [measure, over] = plan.objective = scenario.objective;
  if (measure.empty()) measure = usual_objective(cell, scenario);
  if (measure.empty()) return;
  const Place place = Place() / "objective";
  if (cell.find(measure) < 0) {
    std::vector<std::string> names;
    for (const Reported& other : cell.measures) names.push_back(other.name);
    return faults.add(place,
                      fmt::format("'{}' is not among the measures; {}", measure, suggest(measure, names)));
  }
  // Controllers work towards the last step, and a cumulative score is complete only there.
  const bool steered = std::ranges::any_of(scenario.controllers, [&](const Choice& other) {
    return other.label != scenario.controllers[0].label || !other.tuned.empty();
  });
  const bool at_end = !plan.of_filters() || steered || cell.measures[cell.find(measure)].cumulative;
  if (over.empty()) over = at_end ? "final" : "time";
  if (std::ranges::count(plan.overs, over) == 0)
    faults.add(place / "over", "must be \"final\" in a gain study");
  if (!cell.measures[cell.find(measure)].has(over))
    faults.add(place / "over", fmt::format("must be \"final\", since {} is a sum up to the step", measure));
  plan.resolved["objective"] = {{"measure", measure}, {"over", over}};
}

void check_memory(const Plan& plan, const Limits& limits, Faults& faults) {
  double bytes = 0;
  for (const auto& cell : plan.cells) {
    const auto scores = static_cast<double>(plan.overs.size() * sizeof(double));
    bytes += static_cast<double>(cell->measures.size()) *
             (scores * cell->episodes + static_cast<double>(sizeof(Tally)) * cell->steps);
  }
  if (const double most = std::max(limits.megabytes, available_megabytes()) / 2; bytes > 1e6 * most) {
    faults.add({},
               fmt::format("would keep {:.0f} MB of scores, and this machine has room for {:.0f}; use fewer "
                           "{}, steps, measures or cells",
                           1e-6 * bytes, most, plan.episodes_word()));
  }
}

}  // namespace

StudyInfo StudyInfo::of(Study study) {
  if (study == Study::gain)
    return {columns_of(study), {"final"}, {"problem", "gain", "measures"}, false, {}, {}};
  return {columns_of(study),
          {"final", "time"},
          {"system", "filter", "controller", "measures", "referee"},
          false,
          {},
          {}};
}

Plan plan_study(const Scenario& scenario, const Registry& registry, Faults& faults, const Limits& limits) {
  Plan plan;
  plan.StudyInfo::operator=(StudyInfo::of(scenario.study));
  plan.recorded = scenario.recorded;
  plan.tuning_episodes = scenario.tuning_episodes;
  for (const auto& [key, value] : scenario.document.items()) {
    if (!value.is_null()) plan.resolved[key] = value;
  }
  const std::size_t cells = scenario.systems.size() * scenario.filters.size() *
                                std::max<std::size_t>(1, scenario.controllers.size()) +
                            scenario.problems.size() * scenario.gains.size() * scenario.particles.size();
  if (cells > most_cells) {
    faults.add({}, fmt::format("has {} cells, and the limit is {}; split the scenario", cells, most_cells));
    return plan;
  }
  const int earlier_faults = faults.count();
  Planner planner{scenario, registry, limits, faults, plan};
  (scenario.study == Study::filter ? plan_filter_study : plan_gain_study)(planner);
  planner.raise_refusals();
  if (!plan.cells.empty() && faults.count() == earlier_faults) settle_objective(scenario, plan, faults);
  if (!plan.tuning_groups.empty()) {
    plan.resolved["tuning_episodes"] = plan.tuning_episodes;
    plan.fingerprint = fingerprint(fmt::format("{} {} {} {}", plan.fingerprint, plan.tuning_episodes,
                                               plan.objective.measure, plan.objective.over));
  }
  check_memory(plan, limits, faults);
  return plan;
}

}  // namespace filterbench::host
