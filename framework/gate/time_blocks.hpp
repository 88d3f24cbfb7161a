// A log is one draw of luck, and a few drives are too few for an interval. So each is cut into blocks of
// time, long enough to be nearly independent, and these are paired as the episodes of a simulation are.
#pragma once

#include "comparability.hpp"
#include "results/pairing.hpp"

namespace filterbench::host {

/// One measure in both runs.
class TimeBlocks {
 public:
  TimeBlocks(const CellPair& cells, const Reported& measure);

  /// Whether there are enough of them for an interval.
  [[nodiscard]] bool suffice() const { return before_.size() >= fewest; }
  [[nodiscard]] Difference worsening() const { return paired_badness(measure_, after_, before_); }
  /// As `Difference::sign`, without the blocks before the runs part, which only dilute the others.
  [[nodiscard]] int direction_since_parting(double risk) const;
  /// Whether one block is worse in a way that luck does not explain, unless the filter is random.
  [[nodiscard]] bool has_breakdown() const;

  [[nodiscard]] std::span<const double> before() const { return before_; }
  [[nodiscard]] std::span<const double> after() const { return after_; }

 private:
  static constexpr std::size_t fewest = 8;

  const Reported& measure_;
  std::vector<double> before_, after_;  ///< the blocks that have a score in both, as if they were episodes
};

/// "the runs part in episode 2 (drives/c) at t = 31.5", or as much of that as the results tell.
std::string where_runs_part(const CellPair& cells, std::span<const Reported> measures);

}  // namespace filterbench::host
