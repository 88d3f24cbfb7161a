#include "ranking.hpp"

#include <fmt/format.h>

#include <map>

namespace filterbench::host {
namespace {

/// One ranking's scores on the objective. Failing must not pay, so an episode that a cell fails, and that the
/// safest cell does not, counts as the worst score of any.
class ObjectiveScores {
 public:
  ObjectiveScores(const Results& results, Ranking& ranking)
      : results_(results), m_(results.objective_measure()), measure_(results.cells[0].measures[m_]) {
    const auto failed = [&](const Standing& of) { return results.objective_row(of.cell).failed; };
    const Standing safest = std::ranges::min(ranking.standings, {}, failed);
    double worst = not_a_number;
    for (Standing& standing : ranking.standings) {
      if (failed(standing) == failed(safest)) continue;
      standing.fails_more = paired(raw(standing), raw(safest)).first_fails_more(ranking.risk());
      if (standing.fails_more || raw(standing).size() != raw(safest).size()) continue;
      if (std::isnan(worst)) worst = worst_score(ranking);
      auto& scores = completed_[standing.cell] = raw(standing);
      for (std::size_t e = 0; e < scores.size(); ++e) {
        if (std::isnan(scores[e]) && !std::isnan(raw(safest)[e])) scores[e] = worst;
      }
    }
  }

  /// What the cells are sorted by.
  using Order = std::tuple<bool, bool, int, double>;
  [[nodiscard]] Order order(const Standing& of) const {
    const SummaryRow& row = results_.objective_row(of.cell);
    const double badness = measure_.badness(
        completed_.contains(of.cell) ? measure_.estimate(Tally::of(measure_.terms(scores(of)))).mean
                                     : row.mean);
    return {row.count == 0, !row.doubt.empty(), of.fails_more ? row.failed : 0,
            std::isnan(badness) ? infinity : badness};
  }

  [[nodiscard]] Difference worsening(const Standing& one, const Standing& other) const {
    return paired_badness(measure_, scores(one), scores(other));
  }
  [[nodiscard]] Difference difference(const Standing& one, const Standing& other) const {
    return paired(measure_, raw(one), raw(other));
  }
  [[nodiscard]] double scale(const Standing& of) const {
    return measure_.scale(results_.objective_row(of.cell).mean);
  }

 private:
  [[nodiscard]] const std::vector<double>& raw(const Standing& of) const {
    return results_.scores(of.cell, m_, results_.objective.over);
  }
  [[nodiscard]] const std::vector<double>& scores(const Standing& of) const {
    return completed_.contains(of.cell) ? completed_.at(of.cell) : raw(of);
  }

  [[nodiscard]] double worst_score(const Ranking& ranking) const {
    const double direction = measure_.meaning == Meaning::log_reward ? -1 : 1;
    double worst = -infinity;
    for (const Standing& standing : ranking.standings) {
      for (const double score : raw(standing)) worst = std::max(worst, direction * score);
    }
    return direction * worst;
  }

  const Results& results_;
  int m_;
  const Reported& measure_;
  std::map<std::size_t, std::vector<double>> completed_;
};

/// The order is that of the means alone. A cell then joins the group above it only if its distance from that
/// group's best is within the noise, in which its own outliers have no part.
void assign_ranks(const Results& results, Ranking& ranking) {
  const ObjectiveScores scores(results, ranking);
  const double risk = ranking.risk();
  auto& standings = ranking.standings;
  std::map<std::size_t, ObjectiveScores::Order> orders;
  for (const Standing& standing : standings) orders[standing.cell] = scores.order(standing);
  std::ranges::stable_sort(standings, {}, [&](const Standing& of) { return orders[of.cell]; });

  for (std::size_t i = 0, best = 0; i < standings.size(); ++i) {
    Standing &own = standings[i], &above = standings[best];
    if (const SummaryRow& row = results.objective_row(own.cell); row.count == 0 || !row.doubt.empty()) break;
    own.behind = scores.difference(own, standings[0]);
    own.rank = static_cast<int>(i) + 1;
    if (i == 0) continue;
    const auto is_beaten_by = [&](const Standing& other, const Difference& gap) {
      return own.fails_more != other.fails_more || gap.pairs == 0 || gap.first_fails_more(risk) ||
             gap.sign(risk) > 0;
    };
    const Difference gap = scores.worsening(own, above);
    own.is_beaten = is_beaten_by(standings[0], best == 0 ? gap : scores.worsening(own, standings[0]));
    const bool follows = is_beaten_by(above, gap), joins = !follows && gap.is_within_noise(risk);
    if (!follows)
      own.place =
          joins && gap.is_negligible(risk, scores.scale(above)) ? Standing::tie : Standing::undetermined;
    if (!joins) {
      best = i;
      continue;
    }
    own.rank = above.rank;
    above.place = std::max(above.place, own.place);
  }
}

}  // namespace

std::vector<Ranking> rank_cells(const Results& results) {
  if (results.objective_measure() < 0) return {};
  std::vector<Ranking> rankings;
  std::map<std::pair<std::string, bool>, std::size_t> places;
  for (std::size_t cell = 0; cell < results.cells.size(); ++cell) {
    const Labels& labels = results.cells[cell].labels;
    const bool smooths = results.cells[cell].smooths;
    const std::string name = smooths ? labels[0] + " with smoothing"
                             : results.of_filters()
                                 ? labels[0]
                                 : fmt::format("{} with {} particles", labels[0], labels[2]);
    if (places.emplace(std::pair(name, smooths), rankings.size()).second) rankings.push_back({name, {}});
    rankings[places[{name, smooths}]].standings.push_back({cell});
  }
  for (Ranking& ranking : rankings) assign_ranks(results, ranking);
  return rankings;
}

std::string contender_name(const Results& results, std::size_t cell) {
  const Labels& labels = results.cells[cell].labels;
  return results.of_filters() && results.resolved.value("controllers", Json()).size() > 1
             ? labels[1] + " / " + labels[2]
             : labels[1];
}

}  // namespace filterbench::host
