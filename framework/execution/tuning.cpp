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
    std::vector<std::tuple<bool, int, double>> merits;  // the lowest wins
    for (const auto& cell : contest->candidates) {
      const Reported& reported = cell->measures.at(measure);
      const Scores& scores = outcomes[auditions.size()].measures.at(measure);
      const Tally tally = Tally::of(reported.terms(scores.over(plan.objective.over)));
      const auto [mean, standard_error] = reported.estimate(tally);
      const auto count = static_cast<int>(tally.count);
      merits.emplace_back(scores.is_doubted(plan.objective.over, count) || scores.is_unresolved(count),
                          -count, reported.badness(mean));
      auditions.push_back(
          {cell->labels, cell->tuned, mean, standard_error, count, plan.tuning_episodes - count, false});
    }
    const auto best = std::ranges::min_element(merits) - merits.begin();
    std::span(auditions).last(merits.size())[best].chosen = true;
    plan.cells[contest->cell] = contest->candidates[best];
  }
  return auditions;
}

}  // namespace filterbench::host
