// Finds the episodes whose truth lies far outside the belief at any step. Unlike the measure `lost` it needs
// no density, so it costs little and every run has it.
#pragma once

#include "filterbench/measure.hpp"
#include "outcome.hpp"

namespace filterbench::host {

class Divergence {
 public:
  explicit Divergence(Periods periods) : periods_(periods) {}

  void start(int episodes);
  void check(const Scene& scene);
  void finish(int first_episode, Outcome& outcome) const;

 private:
  [[nodiscard]] bool suspect_mixtures(const Scene& scene);
  [[nodiscard]] bool suspect_points(const Scene& scene);

  Periods periods_;
  double far_sds_ = 0;  ///< set by the first belief
  Buffer diverged_, suspected_, mean_, variances_;
};

}  // namespace filterbench::host
