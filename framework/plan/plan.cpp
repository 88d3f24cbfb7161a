#include "plan.hpp"

#include <fmt/format.h>

#include "isolation.hpp"

namespace filterbench::host {
namespace {

/// The first measure that the exact filter wins, or else the first that a filter cannot improve by merely
/// claiming more. Where only controllers compete any loss will do, and so will the referee's claim.
std::string usual_objective(const CellInfo& cell, const Scenario& scenario) {
  const bool of_controllers = scenario.filters.size() == 1 && scenario.controllers.size() > 1;
  const auto proper = std::ranges::find(cell.measures, true, &Reported::proper);
  if (!of_controllers && proper != cell.measures.end()) return proper->name;
  for (const Reported& measure : cell.measures) {
    if (measure.timed) continue;
    if (measure.meaning != Meaning::claim && measure.meaning != Meaning::reference) return measure.name;
    const std::string referees = prefix_of(Scored::referee) + measure.name;
    if (measure.meaning == Meaning::claim && of_controllers && cell.find(referees) >= 0) return referees;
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
    bytes +=
        static_cast<double>(cell->measures.size()) *
        (scores * cell->episodes + static_cast<double>(sizeof(Tally)) * (cell->per_row ? cell->steps : 0));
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
    return {study, columns_of(study), {"final"}, {"problem", "gain", "measures"}, false, {}, {}};
  return {study,
          columns_of(study),
          {"final", "time"},
          {"system", "filter", "controller", "measures", "referee"},
          false,
          {},
          {}};
}

Plan Plan::for_shard(std::optional<Shard> part) const {
  Plan plan = *this;
  plan.shard = part;
  return plan;
}

Plan Plan::with_policies(std::vector<TrainingJob> done) const {
  std::map<std::string, std::shared_ptr<const TrainingJob>> by_name;
  for (TrainingJob& job : done) {
    auto shared = std::make_shared<const TrainingJob>(std::move(job));
    by_name[shared->name] = shared;
  }
  const auto renew = [&](std::shared_ptr<const Cell>& cell) {
    if (!cell->training || !by_name.contains(cell->training->name)) return;
    cell = std::make_shared<const Cell>(Cell{CellInfo(*cell), cell->work, by_name[cell->training->name]});
  };
  Plan plan = *this;
  for (auto& job : plan.training_jobs) {
    if (by_name.contains(job->name)) job = by_name[job->name];
  }
  std::ranges::for_each(plan.cells, renew);
  for (TuningGroup& group : plan.tuning_groups) std::ranges::for_each(group.candidates, renew);
  return plan;
}

Plan Plan::with_cells(const std::map<const Cell*, std::shared_ptr<const Cell>>& renewed) const {
  const auto renew = [&](std::shared_ptr<const Cell>& cell) {
    if (renewed.contains(cell.get())) cell = renewed.at(cell.get());
  };
  Plan plan = *this;
  std::ranges::for_each(plan.cells, renew);
  for (TuningGroup& group : plan.tuning_groups) std::ranges::for_each(group.candidates, renew);
  return plan;
}

Plan Plan::with_winners(const std::map<std::size_t, std::shared_ptr<const Cell>>& winners) const {
  Plan plan = *this;
  for (const auto& [cell, winner] : winners) plan.cells[cell] = winner;
  std::erase_if(plan.tuning_groups, [&](const TuningGroup& group) { return winners.contains(group.cell); });
  return plan;
}

Plan plan_study(const Scenario& scenario, const Registry& registry, Faults& faults, const Limits& limits) {
  const std::size_t cells = scenario.systems.size() * scenario.filters.size() *
                                std::max<std::size_t>(1, scenario.controllers.size()) +
                            scenario.problems.size() * scenario.gains.size() * scenario.particles.size();
  if (cells > most_cells) {
    faults.add({}, fmt::format("has {} cells, and the limit is {}; split the scenario", cells, most_cells));
    return {};
  }
  const int earlier_faults = faults.count();
  Plan plan = plan_in_isolation(scenario, registry, limits, faults);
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
