#include "tuning.hpp"

namespace filterbench::host {

std::vector<Audition> hold_contests(Plan& plan, std::span<const Contest* const> contests,
                                    const Resources& resources, Store* store, const Listener& listener) {
  std::vector<Task> tasks;
  for (const Contest* contest : contests) {
    for (const auto& cell : contest->candidates)
      tasks.push_back({cell.get(), Phase::tuning, plan.tuning_episodes});
  }
  const std::vector<Outcome> outcomes = run_tasks(plan, tasks, resources, store, listener);

  std::vector<Audition> auditions;
  for (const Contest* contest : contests) {
    const int measure = contest->candidates[0]->find(plan.objective.measure);
    for (const auto& cell : contest->candidates) {
      const Reported& reported = cell->measures.at(measure);
      const Tally tally = Tally::of(
          reported.terms(outcomes[auditions.size()].measures.at(measure).over(plan.objective.over)));
      const auto [mean, standard_error] = reported.estimate(tally);
      const auto count = static_cast<int>(tally.count);
      auditions.push_back(
          {cell->labels, cell->tuned, mean, standard_error, count, plan.tuning_episodes - count, false});
    }
    const auto own = std::span(auditions).last(contest->candidates.size());
    const auto best = std::ranges::min_element(own, {}, [&](const Audition& audition) {
      return std::pair(audition.failed, contest->candidates[0]->measures[measure].badness(audition.mean));
    });
    best->chosen = true;
    plan.cells[contest->cell] = contest->candidates[best - own.begin()];
  }
  return auditions;
}

}  // namespace filterbench::host
