// Records the first few episodes of a cell, or all that are recorded, for estimates and figures.
#pragma once

#include "filterbench/belief/chart.hpp"
#include "outcome.hpp"
#include "simulate/testbed.hpp"

namespace filterbench::host {

class Tracer {
 public:
  /// How many states of a log get a mean and a deviation.
  static int most_estimated(int steps) { return std::max(1000, 2000000 / (steps + 1)); }

  /// `match` is that of the filter. Both must outlive it.
  Tracer(const Testbed& testbed, const ModelMatch& match)
      : system_(*testbed.system),
        match_(match),
        episodes_(testbed.recording ? testbed.recording->size() : Trace::shown_episodes),
        estimated_(std::min(match.space->size(),
                            testbed.recording ? most_estimated(testbed.steps) : Trace::most_rows)),
        keeps_innovations_(testbed.recording && system_.description().channels.size() <= Trace::most_rows),
        chart_(*match.space) {}

  [[nodiscard]] bool needs_innovations() const { return keeps_innovations_ && !traces_.empty(); }

  void start(int first_episode, int episodes, int steps);
  /// Call it once the step has been observed.
  void record(const ClosedLoop& loop);
  void finish(std::vector<Trace>& all);

 private:
  const System& system_;
  const ModelMatch& match_;
  int steps_ = 0, episodes_, estimated_;
  bool keeps_innovations_;
  BeliefChart chart_;
  std::vector<Trace> traces_;
  std::vector<Buffer> truths_;  ///< for paths: each trace's, on the system's own states, unless they are many
  Buffer mean_, variances_;
};

}  // namespace filterbench::host
