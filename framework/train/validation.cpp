#include "validation.hpp"

#include "score/outcome.hpp"

namespace filterbench::host {
namespace {

/// Leaves only the finite costs, in ascending order.
double cap_of(std::vector<double>& costs) {
  std::erase_if(costs, [](double cost) { return !std::isfinite(cost); });
  if (costs.empty()) return infinity;
  std::ranges::sort(costs);
  const auto quantile = [&](double level) {
    return costs[static_cast<std::size_t>(level * static_cast<double>(costs.size()))];
  };
  return quantile(0.95) + 10 * (quantile(0.95) - quantile(0.05));
}

struct CostDifference {
  Tally tally;
  int sign = 0;  ///< 0 unless it is beyond two standard errors and beyond round-off
};

/// Between the sums of the rows.
CostDifference paired_difference(ConstBlock first, ConstBlock second) {
  const int episodes = first.columns;
  std::vector<double> costs(2 * episodes), gaps(episodes);
  for (int row = 0; row < first.rows; ++row) {
    for (int e = 0; e < episodes; ++e) costs[e] += first(row, e), costs[episodes + e] += second(row, e);
  }
  std::vector<double> finite = costs;
  const double cap = cap_of(finite);
  for (double& cost : costs) cost = std::isfinite(cost) ? std::min(cost, cap) : cap;
  for (int e = 0; e < episodes; ++e) gaps[e] = costs[e] - costs[episodes + e];
  const Tally tally = Tally::of(gaps);
  const double margin = 2 * tally.standard_error() + 1e-9 * abs(Tally::of(costs).mean);
  return {tally, tally.mean > margin ? 1 : tally.mean < -margin ? -1 : 0};
}

}  // namespace

double capped_mean(std::vector<double> costs) {
  const auto episodes = static_cast<double>(costs.size());
  const double cap = cap_of(costs);
  double total = (episodes - static_cast<double>(costs.size())) * cap;
  for (const double cost : costs) total += std::min(cost, cap);
  return total / episodes;
}

TeacherComparison compare_with_teacher(ConstBlock policy, ConstBlock teacher) {
  const auto [whole, sign] = paired_difference(policy, teacher);
  bool is_worse = sign > 0;
  for (int term = 0; term < policy.rows && sign == 0; ++term)
    is_worse = is_worse || paired_difference(policy.row_range(term, 1), teacher.row_range(term, 1)).sign > 0;
  return {policy.columns, whole.mean, whole.standard_error(), is_worse};
}

}  // namespace filterbench::host
