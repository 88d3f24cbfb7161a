// Counts the episodes whose truth lies far outside the belief. Unlike the measure `lost` it needs no density,
// so it costs next to nothing and every run has it.
#pragma once

#include "filterbench/measure.hpp"

namespace filterbench::host {

class Divergence {
 public:
  explicit Divergence(Periods periods) : periods_(periods) {}

  int count(const Scene& scene);

 private:
  Periods periods_;
  Buffer mean_, variances_;
};

}  // namespace filterbench::host
