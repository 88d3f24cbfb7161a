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
  /// Unless it is empty, a row that is 1 where a gate must reject the observation and 0 where it must accept
  /// it. Fitting holds a gate's decisions fixed in this way, since the likelihood jumps where one changes.
  ConstBlock outliers{};

  /// As one episode has it, so perhaps with no channel present. `channels` is storage for the result.
  [[nodiscard]] Observation of_episode(int episode, std::vector<int>& channels) const {
    if (!has_gaps) return *this;
    channels.assign(present.begin(), present.end());
    std::erase_if(channels, [&](int channel) { return std::isnan(values(channel, episode)); });
    return {values, channels};
  }
};

/// How an observation differs from its forecast. Blocks have a column per episode.
struct Innovations {
  Block values{};      ///< y less its predicted mean: a row for each channel present, with NaN in a gap
  Block covariance{};  ///< of those, as a packed triangle
  Block rejected{};    ///< a row that is 1 where a gate rejects the observation, and otherwise 0

  static Innovations in(Buffer& storage, int channels, int episodes) {
    const Block all = storage.shape(channels + triangle(channels) + 1, episodes);
    return {all.row_range(0, channels), all.row_range(channels, triangle(channels)),
            all.row_range(all.rows - 1, 1)};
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
  bool gives_innovations = false;
  bool gated = false;  ///< it may reject an observation, and obeys `Observation::outliers`
  /// Of a smoother: how many numbers it keeps for each step of each episode.
  double stored_per_step = 0;
};

/// How often something has happened in a filter since `start`, in all the episodes of its batch.
struct EventCount {
  std::string name;  ///< a plural, such as "solves"
  double total = 0;
};

class Smoother;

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

  /// If they are wanted, the host asks for them just before `update`, and does not charge that to the filter.
  /// It must change no later result. forecast.hpp finds them from any belief.
  virtual void innovations(const Step& /*step*/, const Observation& /*y*/, const Innovations& /*out*/) {
    throw std::logic_error("this filter gives no innovations");
  }

  /// Null unless it is one (smoother.hpp).
  [[nodiscard]] virtual Smoother* smoother() { return nullptr; }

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
