// Resampling schemes (Douc, Cappe and Moulines 2005). Each gives particle i N w[i] children on average, none
// to a weight of 0, and lists the parents in order.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "filterbench/random.hpp"

namespace filterbench {

/// The particle that takes whatever round-off leaves over.
inline int last_alive(std::span<const double> weights) {
  auto last = static_cast<int>(weights.size()) - 1;
  while (last > 0 && !(weights[last] > 0)) --last;
  return last;
}

/// Systematic resampling: child k descends from the particle whose cumulative weight first exceeds
/// (k + 1 - offset) / N, for an offset in [0, 1).
inline void resample_systematically(std::span<const double> weights, double offset,
                                    std::vector<int>& parents) {
  const auto count = static_cast<int>(weights.size());
  const int last = last_alive(weights);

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

/// Appends, for each of the ascending `marks`, the particle whose cumulative weight first exceeds it.
inline void resample_at(std::span<const double> weights, std::span<const double> marks,
                        std::vector<int>& parents) {
  const int last = last_alive(weights);
  int parent = 0;
  double cumulative = weights[0];
  for (const double mark : marks) {
    while (cumulative <= mark && parent < last) cumulative += weights[++parent];
    parents.push_back(parent);
  }
}

class Resampler {
 public:
  enum Scheme : std::uint8_t { systematic, stratified, residual, multinomial };
  static std::vector<std::string> names() { return {"systematic", "stratified", "residual", "multinomial"}; }

  explicit Resampler(const std::string& name) {
    const auto all = names();
    scheme_ = static_cast<Scheme>(std::ranges::find(all, name) - all.begin());
  }

  /// `random` is one episode's stream.
  void resample(std::span<const double> weights, Random& random, std::vector<int>& parents) {
    const auto count = static_cast<int>(weights.size());
    parents.clear();
    switch (scheme_) {
      case systematic:
        return resample_systematically(weights, random.uniform(), parents);
      case stratified:
        return resample_at(weights, one_per_stratum(count, random), parents);
      case multinomial:
        return resample_at(weights, sorted_uniform(count, 1, random), parents);
      case residual:
        remainders_.resize(count);
        for (int i = 0; i < count; ++i) {
          const int certain = static_cast<int>(count * weights[i]);
          parents.insert(parents.end(), certain, i);
          remainders_[i] = count * weights[i] - certain;
        }
        const int left = count - static_cast<int>(parents.size());
        resample_at(remainders_, sorted_uniform(left, left, random), parents);
        std::inplace_merge(parents.begin(), parents.end() - left, parents.end());
    }
  }

 private:
  std::span<const double> one_per_stratum(int count, Random& random) {
    const Block marks = marks_.shape(1, count);
    random.uniform(marks);
    sweep(count,
          [&](Cursor at) { at.store(marks, 0, (Pack::columns(at.column) + at.load(marks, 0)) / count); });
    return {marks.data, marks.data + count};
  }

  /// Independent draws from (0, length), in order. Their gaps are exponential, so no sort is needed.
  std::span<const double> sorted_uniform(int count, double length, Random& random) {
    const Block marks = marks_.shape(1, count + 1);
    random.uniform(marks);
    sweep(count + 1, [&](Cursor at) { at.store(marks, 0, log(at.load(marks, 0))); });
    std::partial_sum(marks.data, marks.data + count + 1, marks.data);
    const double scale = length / marks(0, count);
    sweep(count, [&](Cursor at) { at.store(marks, 0, scale * at.load(marks, 0)); });
    return {marks.data, marks.data + count};
  }

  Scheme scheme_;
  Buffer marks_;
  std::vector<double> remainders_;
};

}  // namespace filterbench
