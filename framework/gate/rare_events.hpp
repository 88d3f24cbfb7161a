// What a mean hides: episodes that have newly failed, diverged or blown up.
//
// One such episode is proof where the two runs are in step, so that every episode repeats unless the change
// touched it. Where they have parted, by another seed or by chaos, each run has its own share of bad luck,
// and the new one's must be more than the baseline's explains.
#pragma once

#include "comparability.hpp"
#include "gate.hpp"
#include "results/pairing.hpp"

namespace filterbench::host {

bool scores_errors(const Reported& measure);
/// Higher is worse.
std::vector<double> losses_of(const Reported& measure, std::span<const double> scores);

struct Ruling {
  Finding::Status status = Finding::same;
  std::string note{};
};

class RareEvents {
 public:
  /// `measures` are those that can be compared, and `risk` is that of a false alarm in one test.
  RareEvents(const CellPair& cells, std::span<const Reported> measures, double risk);

  [[nodiscard]] Ruling failures(const Difference& difference, int failed_before) const;
  [[nodiscard]] Ruling divergences() const;
  [[nodiscard]] Ruling blow_ups(const Reported& measure, const std::string& over) const;

 private:
  void compare_episodes(const Reported& measure);

  const CellPair& cells_;
  double risk_;
  bool same_seed_, in_step_;
  std::vector<bool> harmed_;  ///< each episode, by more than the usual spread between episodes
};

}  // namespace filterbench::host
