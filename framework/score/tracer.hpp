// Records the first few episodes of a cell in full, for estimates and figures.
#pragma once

#include "outcome.hpp"
#include "simulate/closed_loop.hpp"

namespace filterbench::host {

class Tracer {
 public:
  Tracer(const System& system, int steps, int episodes)
      : system_(system), steps_(steps), episodes_(episodes) {}

  void start(int first_episode, int episodes);
  /// Call it once the step has been observed.
  /// `belief` is the filter's, in the chart about its mean.
  void record(const ClosedLoop& loop, const Belief& belief);
  void finish(std::vector<Trace>& all);

 private:
  const System& system_;
  int steps_, episodes_;
  std::vector<Trace> traces_;
  Buffer mean_, variances_;
};

}  // namespace filterbench::host
