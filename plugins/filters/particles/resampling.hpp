#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace filterbench {

/// Systematic resampling: child k descends from the particle whose cumulative weight first exceeds
/// (k + 1 - offset) / N, for an offset in [0, 1). A particle of weight 0 is never chosen.
inline void resample_systematically(std::span<const double> weights, double offset,
                                    std::vector<int>& parents) {
  const auto count = static_cast<int>(weights.size());
  int last = count - 1;  // takes whatever round-off leaves over
  while (last > 0 && !(weights[last] > 0)) --last;

  // Mark where each particle's children begin, then fill in. Unlike a search, this has no branch to
  // mispredict.
  parents.assign(count + 1, 0);
  double cumulative = 0;
  for (int i = 0; i < last; ++i) {
    cumulative += weights[i];
    parents[static_cast<int>(std::min<double>(count, cumulative * count + offset))] = i + 1;
  }
  parents.pop_back();
  int parent = 0;
  for (int& mark : parents) mark = parent = std::max(parent, mark);
}

}  // namespace filterbench
