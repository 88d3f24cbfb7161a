#include "tuning.hpp"

namespace filterbench::host {
namespace {

/// One candidate's scores on the objective.
class CandidateScores {
 public:
  CandidateScores(const Cell& cell, const Objective& objective, const Outcome& outcome)
      : measure_(cell.measures.at(cell.find(objective.measure))) {
    const Scores& scores = outcome.measures.at(cell.find(objective.measure));
    terms_ = measure_.terms(scores.over(objective.over));
    tally_ = Tally::of(terms_);
    is_unreliable_ = scores.is_doubted(objective.over, count()) || scores.is_unresolved(count());
  }

  [[nodiscard]] int count() const { return static_cast<int>(tally_.count); }
  [[nodiscard]] Estimate estimate() const { return measure_.estimate(tally_); }

  /// The lowest wins.
  [[nodiscard]] std::tuple<bool, double, double> demerit(std::optional<int> left_out) const {
    const Tally tally = left_out ? tally_without(*left_out) : tally_;
    return {is_unreliable_, -tally.count, measure_.badness(measure_.estimate(tally).mean)};
  }

 private:
  /// Not by subtraction, which one catastrophe would leave to rounding.
  [[nodiscard]] Tally tally_without(int episode) const {
    Tally tally;
    tally.merge(Tally::of(std::span(terms_).first(episode)));
    tally.merge(Tally::of(std::span(terms_).subspan(episode + 1)));
    return tally;
  }

  Reported measure_;
  std::vector<double> terms_;
  Tally tally_;
  bool is_unreliable_;
};

std::size_t best_of(std::span<const CandidateScores> candidates, std::optional<int> left_out = std::nullopt) {
  return std::ranges::min_element(candidates, {},
                                  [&](const CandidateScores& of) { return of.demerit(left_out); }) -
         candidates.begin();
}

std::shared_ptr<const Cell> cross_validated(Cell cell, const TuningGroup& group,
                                            std::span<const CandidateScores> candidates) {
  auto* work = std::get_if<FilterWork>(&cell.work);
  if (work != nullptr) work->filter_by_episode.clear();
  for (int episode = 0; work != nullptr && episode < cell.episodes; ++episode) {
    const Cell& chosen = *group.candidates[best_of(candidates, episode)];
    const auto* own = std::get_if<FilterWork>(&chosen.work);
    work->filter_by_episode.push_back(own != nullptr ? own->filter_of(episode) : work->filter);
    cell.identity.add(chosen.identity);
  }
  return std::make_shared<const Cell>(std::move(cell));
}

}  // namespace

TunedPlan tune(const Plan& plan, std::span<const TuningGroup> groups, const Resources& resources,
               Store* store, const Listener& listener) {
  std::vector<Task> tasks;
  for (const TuningGroup& group : groups) {
    for (const auto& cell : group.candidates)
      tasks.push_back({cell.get(), Phase::tuning, plan.tuning_episodes});
  }
  const std::vector<Outcome> outcomes = run_tasks(plan, tasks, resources, store, listener);

  std::vector<TuningScore> tuning_scores;
  std::map<std::size_t, std::shared_ptr<const Cell>> winners;
  for (const TuningGroup& group : groups) {
    std::vector<CandidateScores> candidates;
    for (const auto& cell : group.candidates) {
      const CandidateScores& scored =
          candidates.emplace_back(*cell, plan.objective, outcomes[tuning_scores.size()]);
      const auto [mean, standard_error] = scored.estimate();
      tuning_scores.push_back({cell->labels, cell->tuned, mean, standard_error, scored.count(),
                               plan.tuning_episodes - scored.count(), false});
    }
    const std::size_t best = best_of(candidates);
    std::span(tuning_scores).last(candidates.size())[best].chosen = true;
    const auto& winner = group.candidates[best];
    winners[group.cell] = plan.recorded ? cross_validated(*winner, group, candidates) : winner;
  }
  return {plan.with_winners(winners), tuning_scores};
}

}  // namespace filterbench::host
