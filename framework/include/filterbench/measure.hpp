// A measure scores each episode at each step, or each trial of a gain study. One instance per thread.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "filterbench/filter.hpp"

namespace filterbench {

/// One step of a batch, after its observation. Blocks have a column per episode.
struct Scene {
  Belief belief{};
  ConstBlock truth{};           ///< NaN where recorded data has none
  ConstBlock controls{};        ///< those that led to this step; 0 at step 0
  ConstBlock log_likelihood{};  ///< of this step's observation; 0 if there was none
  Belief referee{};
  Step step{};                     ///< as the observation saw it
  std::span<const int> present{};  ///< the channels observed
  ConstBlock seconds{};            ///< of filtering since the last step, for a measure that is `timed`
  /// A row of zeros, or empty. A measure that can tell how far off its scores may be writes that here, in
  /// multiples of what is tolerable. A result whose doubts average over 1 is marked, and is not ranked.
  Block doubts{};
  /// Of this step's observation, if there is one and a measure needs them.
  Innovations innovations{};
  /// For an `intermittent` measure, a row of zeros. It writes 1 for each episode that has no score here.
  Block skipped{};
};

/// What a measure's value says about a filter, which rankings, tuning and the gate need to know.
enum class Meaning : std::uint8_t {
  loss,        ///< lower is better
  claim,       ///< the belief's own uncertainty: lower is better only if a log score bears it out
  log_loss,    ///< a log score, which punishes overconfidence; lower is better
  log_reward,  ///< the same, with higher better
  ratio,       ///< 1 is ideal
  reference,   ///< neither better nor worse, such as a bound
};

struct MeasureTraits {
  std::string unit{};
  Meaning meaning = Meaning::loss;
  /// False for a measure of the episode as a whole, which is then not repeated for the referee.
  bool of_belief = true;
  /// The host reports the sum of the scores up to each step.
  bool cumulative = false;
  /// The states whose truth is needed. Steps without it are skipped.
  std::vector<int> truth{};
  bool needs_density = false;
  bool needs_likelihood = false;
  bool needs_referee = false;
  bool differentiable = false;
  /// It scores `Scene::seconds`, so it differs from run to run, and the gate judges it as speed.
  bool timed = false;
  /// Measures to report beside this one whenever the truth is known, because this one alone can mislead.
  std::vector<std::string> companions{};
  /// No filter scores better on average than the exact one, so it can be the default objective.
  bool proper = false;
  /// The scores are squares, and the host reports the root of their mean.
  bool root = false;
  /// In place of the mean over an episode's steps.
  std::optional<double> quantile{};
  /// Why it may write to `Scene::doubts`, as in "it rests on too few particles".
  std::string doubt{};
  bool needs_innovations = false;
  /// Some steps have no score (`Scene::skipped`), and are left out of the means.
  bool intermittent = false;
};

class Measure {
 public:
  virtual ~Measure() = default;
  [[nodiscard]] virtual MeasureTraits traits() const = 0;

  /// Fills one row. A score that is not finite counts as a failed episode.
  virtual void score(const Scene& scene, Block out) = 0;

  /// For mixtures: reads the adjoints of `out` and adds to those of the scene.
  virtual void pull_back(const Scene& /*scene*/, Block /*out*/) {
    throw std::logic_error("this measure is not differentiable");
  }
};

class GainMeasure {
 public:
  virtual ~GainMeasure() = default;
  /// Both hold the gain at the particles.
  [[nodiscard]] virtual double score(ConstBlock estimate, ConstBlock exact) = 0;
};

}  // namespace filterbench
