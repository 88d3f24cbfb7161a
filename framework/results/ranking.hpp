// Which cells are better than which, on the study's objective.
#pragma once

#include "pairing.hpp"
#include "results.hpp"

namespace filterbench::host {

struct Standing {
  std::size_t cell;
  int rank;  ///< shared by the cells that the best of them does not beat
  bool tied = false;
  bool fails_more = false;  ///< so it ranks behind those that do not, whatever its mean
  Difference behind{};      ///< its score less the leader's
};

/// The cells that face one task: a system, or a problem at one particle count.
struct League {
  std::string name;
  std::vector<Standing> standings;  ///< best first

  /// Bonferroni's share of 5% for each pair, so that all the intervals of one measure hold together.
  [[nodiscard]] double risk() const {
    const auto n = static_cast<double>(standings.size());
    return 0.05 / std::max(1.0, n * (n - 1) / 2);
  }
};

/// Empty for a study without measures.
std::vector<League> rank_cells(const Results& results);

/// What tells a cell from the others in its league.
std::string contender_name(const Results& results, std::size_t cell);

}  // namespace filterbench::host
