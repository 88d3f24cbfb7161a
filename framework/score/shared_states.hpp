// The states that the truth shares with the models of all its filters. Every filter is scored on these alone,
// as if there were no others, so that none gains by leaving a hard one out.
#pragma once

#include "filterbench/belief/chart.hpp"
#include "filterbench/belief/marginal.hpp"
#include "simulate/testbed.hpp"

namespace filterbench::host {

/// Builds a testbed's measures. The testbed must outlive it, and it must outlive them.
class SharedStates {
 public:
  explicit SharedStates(const Testbed& testbed);

  /// Their places among the truth's, ascending.
  [[nodiscard]] const std::vector<int>& places() const { return places_; }
  [[nodiscard]] const Space& space() const { return of_beliefs_.system->description().states; }

  /// A measure of a belief is built for the shared states. Any other is built for the whole system.
  [[nodiscard]] std::unique_ptr<Measure> try_build(const PluginSpec& measure, Faults& faults) const;
  [[nodiscard]] std::unique_ptr<Measure> build(const PluginSpec& measure) const;
  /// The names of the states whose truth such a measure needs, and a log lacks.
  [[nodiscard]] std::vector<std::string> missing_truths(const MeasureTraits& measure) const;

 private:
  const Testbed& testbed_;
  std::vector<int> places_;
  std::unique_ptr<const System> narrowed_;  ///< null if every state is shared
  Setting of_beliefs_, of_episodes_;
};

/// A loop's scenes as the measures of beliefs see them: on the shared states, in the chart about the belief.
class SharedScenes {
 public:
  SharedScenes(const SharedStates& states, const Space& truth, const ClosedLoop& loop);

  /// It lasts until the next call.
  Scene of(Scene scene, ClosedLoop::Role role);

 private:
  Marginal truth_;
  std::vector<Marginal> beliefs_;  ///< by role
  BeliefChart chart_;
};

}  // namespace filterbench::host
