// A smoother is a filter that keeps what it has believed, and revises it once an episode has ended.
//
// The host first runs it as it runs any filter, so a controller acts on the filtered belief, and the
// likelihood and the innovations are the filter's. It then calls `smooth`, and scores `smoothed(k)` at each
// step k. episode_smoother.hpp is the plain way to write one.
#pragma once

#include "filterbench/filter.hpp"

namespace filterbench {

class Smoother : public Filter {
 public:
  [[nodiscard]] Smoother* smoother() final { return this; }

  /// The backward pass. It is called once after each `start`, when the last step has been observed.
  virtual void smooth(Random random) = 0;
  /// The belief about a step given all observations, in the form of `belief`. Valid until the next call.
  [[nodiscard]] virtual Belief smoothed(int step) = 0;
};

}  // namespace filterbench
