// Picks each tuned cell's best candidate, on episodes that are never evaluated.
#pragma once

#include "scheduler.hpp"

namespace filterbench::host {

/// How one candidate did on the objective.
struct TuningScore {
  Labels labels;
  std::string candidate;
  double mean, standard_error;
  int count, failed;
  bool chosen;
};

/// Puts each winner in the plan. Of the reliable candidates with the fewest failed episodes, the best mean
/// wins.
std::vector<TuningScore> tune(Plan& plan, std::span<const TuningGroup* const> tuning_groups,
                              const Resources& resources, Store* store, const Listener& listener);

}  // namespace filterbench::host
