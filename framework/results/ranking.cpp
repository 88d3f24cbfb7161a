#include "ranking.hpp"

#include <fmt/format.h>

#include <list>

namespace filterbench::host {
namespace {

/// The search for a leader's equals ends after this many beaten cells, which keeps a sweep's cost linear.
constexpr int most_beaten = 32;

void rank_league(const Results& results, League& league) {
  const int m = results.objective_measure();
  const Reported& measure = results.cells[0].measures[m];
  const auto scores = [&](const Standing& of) -> const auto& {
    return results.outcomes[of.cell].measures[m].over(results.objective.over);
  };
  const double risk = league.risk();
  auto& standings = league.standings;
  const auto failed = [&](const Standing& of) { return results.objective_row(of.cell).failed; };
  const Standing safest = std::ranges::min(standings, {}, failed);
  for (Standing& standing : standings) {
    standing.fails_more =
        failed(standing) > failed(safest) && paired(scores(standing), scores(safest)).first_fails_more(risk);
  }
  std::ranges::stable_sort(standings, {}, [&](const Standing& of) {
    const double badness = measure.badness(results.objective_row(of.cell).mean);
    return std::pair(of.fails_more ? failed(of) : 0, std::isnan(badness) ? infinity : badness);
  });

  std::list<Standing> unranked(standings.begin(), standings.end());
  for (standings.clear(); !unranked.empty();) {
    const Standing leader = unranked.front();
    const std::size_t first = standings.size();
    int beaten = 0;
    for (auto other = unranked.begin(); other != unranked.end() && beaten < most_beaten;) {
      const Difference gap = paired_badness(measure, scores(*other), scores(leader));
      if (other->fails_more != leader.fails_more || gap.first_fails_more(risk) || gap.sign(risk) > 0) {
        ++beaten, ++other;
        continue;
      }
      standings.push_back(*other);
      other = unranked.erase(other);
    }
    for (Standing& standing : std::span(standings).subspan(first)) {
      standing.rank = static_cast<int>(first) + 1;
      standing.tied = standings.size() > first + 1;
      standing.behind = paired(scores(standing), scores(standings[0]));
    }
  }
}

}  // namespace

std::vector<League> rank_cells(const Results& results) {
  if (results.objective_measure() < 0) return {};
  std::vector<League> leagues;
  std::map<std::string, std::size_t> places;
  for (std::size_t cell = 0; cell < results.cells.size(); ++cell) {
    const Labels& labels = results.cells[cell].labels;
    const std::string name =
        results.of_filters() ? labels[0] : fmt::format("{} with {} particles", labels[0], labels[2]);
    if (places.emplace(name, leagues.size()).second) leagues.push_back({name, {}});
    leagues[places[name]].standings.push_back({cell, 0});
  }
  for (League& league : leagues) rank_league(results, league);
  return leagues;
}

std::string contender_name(const Results& results, std::size_t cell) {
  const Labels& labels = results.cells[cell].labels;
  // Cells are crossed with the last column fastest, so it varies between the first two or not at all.
  const bool steered = results.of_filters() && results.cells.size() > 1 &&
                       results.cells[0].labels[2] != results.cells[1].labels[2];
  return steered ? labels[1] + " / " + labels[2] : labels[1];
}

}  // namespace filterbench::host
