#include "tuning.hpp"

namespace filterbench::host {

TunedPlan tune(const Plan& plan, std::span<const TuningGroup> groups, const Resources& resources,
               Store* store, const Listener& listener) {
  std::vector<Task> tasks;
  for (const TuningGroup& group : groups) {
    for (const auto& cell : group.candidates)
      tasks.push_back({cell.get(), Phase::tuning, plan.tuning_episodes});
  }
  const std::vector<Outcome> outcomes = run_tasks(plan, tasks, resources, store, listener);

  std::vector<TuningScore> tuning_scores;
  std::map<std::size_t, std::size_t> winners;
  for (const TuningGroup& group : groups) {
    const int measure = group.candidates[0]->find(plan.objective.measure);
    std::vector<std::tuple<bool, int, double>> merits;  // the lowest wins
    for (const auto& cell : group.candidates) {
      const Reported& reported = cell->measures.at(measure);
      const Scores& scores = outcomes[tuning_scores.size()].measures.at(measure);
      const Tally tally = Tally::of(reported.terms(scores.over(plan.objective.over)));
      const auto [mean, standard_error] = reported.estimate(tally);
      const auto count = static_cast<int>(tally.count);
      merits.emplace_back(scores.is_doubted(plan.objective.over, count) || scores.is_unresolved(count),
                          -count, reported.badness(mean));
      tuning_scores.push_back(
          {cell->labels, cell->tuned, mean, standard_error, count, plan.tuning_episodes - count, false});
    }
    const auto best = std::ranges::min_element(merits) - merits.begin();
    std::span(tuning_scores).last(merits.size())[best].chosen = true;
    winners[group.cell] = best;
  }
  return {plan.with_winners(winners), tuning_scores};
}

}  // namespace filterbench::host
