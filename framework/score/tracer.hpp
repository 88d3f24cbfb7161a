// Records the first few episodes of a cell, for estimates and figures.
#pragma once

#include "filterbench/belief/chart.hpp"
#include "outcome.hpp"
#include "simulate/closed_loop.hpp"

namespace filterbench::host {

class Tracer {
 public:
  /// How many states of a log get a mean and a deviation.
  static int most_estimated(int steps) { return std::max(1000, 2000000 / (steps + 1)); }

  /// `match` is that of the filter, and must outlive it.
  Tracer(const System& system, const ModelMatch& match, int steps, bool recorded)
      : system_(system),
        match_(match),
        steps_(steps),
        episodes_(recorded ? 1 : 3),
        estimated_(std::min(match.space->size(), recorded ? most_estimated(steps) : Trace::most_rows)),
        chart_(*match.space) {}

  void start(int first_episode, int episodes);
  /// Call it once the step has been observed.
  void record(const ClosedLoop& loop);
  void finish(std::vector<Trace>& all);

 private:
  const System& system_;
  const ModelMatch& match_;
  int steps_, episodes_, estimated_;
  BeliefChart chart_;
  std::vector<Trace> traces_;
  std::vector<Buffer> truths_;  ///< for paths: each trace's, on the system's own states, unless they are many
  Buffer mean_, variances_;
};

}  // namespace filterbench::host
