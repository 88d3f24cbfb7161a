// A filter follows a batch of episodes. It is given controls and observations, never the true state.
//
// The host builds one instance per thread and calls `start`, then for each step `update` (if anything was
// observed) and `predict`. An episode's result must not depend on the others in its batch.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <vector>
#include "filterbench/belief.hpp"
#include "filterbench/random.hpp"
#include "filterbench/system.hpp"

namespace filterbench {

struct Observation {
  ConstBlock values;             ///< a row per channel and a column per episode
  std::span<const int> present;  ///< the channels to use; never empty
  bool has_gaps = false;         ///< an episode may still lack some or all of them, and holds NaN there

  /// As one episode has it, so perhaps with no channel present. `channels` is storage for the result.
  [[nodiscard]] Observation of_episode(int episode, std::vector<int>& channels) const {
    if (!has_gaps) return *this;
    channels.assign(present.begin(), present.end());
    std::erase_if(channels, [&](int channel) { return std::isnan(values(channel, episode)); });
    return {values, channels};
  }
};

struct FilterTraits {
  Form form = Form::mixture;
  int batch = 32;  ///< the most episodes whose working set still fits the cache
  bool gives_likelihood = true;
  /// The belief is a mixture that holds the filter's whole state, and `adopt` and the `pull_back` methods
  /// exist.
  bool differentiable = false;
  bool plain = false;  ///< written for one episode at a time, which the verdict says when it compares costs
  /// It is right on rotations, on noise that depends on more than the interval, and on observations with
  /// gaps, or else its constructor refuses them. Other filters are not given such systems.
  bool any_model = false;
};

/// How often something has happened in a filter since `start`, in all the episodes of its batch.
struct EventCount {
  std::string name;  ///< a plural, such as "solves"
  double total = 0;
};

class Filter {
 public:
  virtual ~Filter() = default;
  [[nodiscard]] virtual FilterTraits traits() const = 0;

  /// Forgets everything and takes the prior.
  virtual void start(int episodes, Random random) = 0;
  virtual void predict(const Step& step, Random random) = 0;
  /// `log_likelihood` receives log p(y | the past) for each episode.
  virtual void update(const Step& step, const Observation& y, Random random, Block log_likelihood) = 0;
  /// Valid until the filter next changes, however often it is called.
  [[nodiscard]] virtual Belief belief() = 0;
  /// The results show each of these per update.
  [[nodiscard]] virtual std::vector<EventCount> tallies() const { return {}; }

  /// In place of `start`: continues from another filter's mixture.
  virtual void adopt(const Belief& /*belief*/) {
    throw std::logic_error("this filter cannot adopt a belief");
  }

  /// The vector-Jacobian products of one stage, which took the belief `before` to `after`. They read the
  /// adjoints of `after`, which they may overwrite, and add to those of `before` and of the controls or `y`.
  virtual void pull_back_predict(const Step& /*step*/, const Mixture& /*before*/, const Mixture& /*after*/) {
    throw std::logic_error("this filter is not differentiable");
  }
  virtual void pull_back_update(const Step& /*step*/, const Observation& /*y*/, const Mixture& /*before*/,
                                const Mixture& /*after*/) {
    throw std::logic_error("this filter is not differentiable");
  }
};

}  // namespace filterbench
