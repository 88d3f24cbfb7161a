// Picks each tuned cell's best candidate, on episodes that are never evaluated. Recorded episodes are few, so
// each is evaluated with the candidate that is best on all the others.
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

struct TunedPlan {
  Plan plan;
  std::vector<TuningScore> scores{};
};

/// Settles these of the plan's groups. Of the reliable candidates with the fewest failed episodes, the best
/// mean wins.
TunedPlan tune(const Plan& plan, std::span<const TuningGroup> groups, const Resources& resources,
               Store* store, const Listener& listener);

}  // namespace filterbench::host
