// Which cells are better than which, on the study's objective.
#pragma once

#include "pairing.hpp"
#include "results.hpp"

namespace filterbench::host {

struct Standing {
  std::size_t cell;
  /// Shared by neighbours that the episodes do not separate. 0 for a cell whose score is unreliable or
  /// missing.
  int rank = 0;
  /// A tie is a difference shown to be negligible. Where the episodes show neither that nor an order, the
  /// place is undetermined.
  enum Place : std::uint8_t { clear, tie, undetermined } place = clear;
  bool fails_more = false;  ///< so it ranks behind those that do not, whatever its mean
  Difference behind{};      ///< its score less the leader's
  bool is_beaten = false;   ///< by the leader, beyond chance

  [[nodiscard]] const char* place_in_words() const { return std::array{"", "tie", "undetermined"}[place]; }
};

/// The cells that face one task: filtering a system, smoothing it, or a problem at one particle count.
struct Ranking {
  std::string name;
  std::vector<Standing> standings;  ///< best first, and those without a rank last

  /// Bonferroni's share of 5% for each pair, so that all the intervals of one measure hold together.
  [[nodiscard]] double risk() const {
    const auto n = static_cast<double>(standings.size());
    return 0.05 / std::max(1.0, n * (n - 1) / 2);
  }
};

/// Empty for a study without measures.
std::vector<Ranking> rank_cells(const Results& results);

/// What tells a cell from the others in its ranking.
std::string contender_name(const Results& results, std::size_t cell);

}  // namespace filterbench::host
