// The components of a mixture that have any weight to speak of, packed for sums over their pairs.
//
// A few steps into an episode most components are dead, but each episode has lost different ones. So each
// episode's survivors move to the front, and episodes with about as many share a vector.
#pragma once

#include <numeric>
#include <vector>

#include "filterbench/belief/selection.hpp"

namespace filterbench {

class LiveComponents {
 public:
  /// A weight of 1e-12. Leaving it out changes an entropy in the twelfth digit.
  static constexpr double least_log_weight = -27.6;

  /// Calls `body(group, scores)` for groups of the episodes that are NaN in `out`, and puts their scores
  /// there. Backward, it takes every episode, and `body` is to add to the adjoints of the group.
  template <Pass pass>
  void score(const Mixture& mixture, int episodes, Block out, auto body) {
    wanted_.clear();
    for (int e = 0; e < episodes; ++e) {
      if (pass == backward || std::isnan(out(0, e))) wanted_.push_back(e);
    }
    if (wanted_.empty()) return;
    select_live(mixture);
    live_.gather(mixture, packed_.shape(mixture.data.rows, static_cast<int>(live_.sources.size())));
    fill(scores_.shape(1, mixture.width), 0);
    const Block packed = pass == backward ? packed_.tracked() : packed_.block();
    const Block scores = pass == backward ? scores_.tracked() : scores_.block();
    if constexpr (pass == backward) order_.gather(out.adjoints(), scores.adjoints());

    const Mixture all{packed, mixture.dimension, max_lanes};
    for (int group = 0, first = 0; group < std::ssize(sizes_); first += sizes_[group++]) {
      body(all.range(first, sizes_[group]), scores.column_range(group * max_lanes, max_lanes));
    }

    if constexpr (pass == backward) {
      live_.scatter(packed.adjoints(), mixture.data.adjoints());
    } else {
      for (int i = 0; i < std::ssize(wanted_); ++i) out(0, order_.sources[i]) = scores(0, i);
    }
  }

 private:
  void select_live(const Mixture& mixture) {
    const auto episodes = static_cast<int>(wanted_.size());
    const int components = mixture.components(), width = mixture.width;
    const Block counts = counts_.shape(1, width), log_weights = mixture.log_weights();
    fill(counts, 0);
    sweep(components, width, [&](Cursor at, Cursor episode) {
      episode.add(counts, 0, select(at.load(log_weights, 0) > least_log_weight, 1.0, 0.0));
    });
    const auto count = [&](int episode) { return static_cast<int>(counts(0, episode)); };

    starts_.assign(components + 2, 0);  // a counting sort, fullest first
    for (const int e : wanted_) ++starts_[components - count(e) + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    order_.sources.resize(episodes);
    for (const int e : wanted_) order_.sources[starts_[components - count(e)]++] = e;

    sizes_.clear();
    for (int i = 0; i < episodes; i += max_lanes) sizes_.push_back(std::max(1, count(order_.sources[i])));
    const auto columns = static_cast<std::size_t>(std::reduce(sizes_.begin(), sizes_.end())) * max_lanes;
    live_.sources.assign(columns, Selection::none);
    for (int i = 0, first = 0; i < episodes; ++i) {
      const int episode = order_.sources[i];
      int slot = first + i % max_lanes;
      const int end = slot + count(episode) * max_lanes;
      for (int column = episode; slot < end; column += width) {
        live_.sources[slot] = column;
        slot += log_weights(0, column) > least_log_weight ? max_lanes : 0;
      }
      if ((i + 1) % max_lanes == 0) first += sizes_[i / max_lanes] * max_lanes;
    }
  }

  Selection order_, live_;
  std::vector<int> wanted_, starts_, sizes_;
  Buffer counts_, packed_, scores_;
};

}  // namespace filterbench
