// The rule for a truth that a mixture has lost: it is far from every component that has some weight. How far
// is the caller's to say.
#pragma once

#include "filterbench/belief.hpp"

namespace filterbench {

/// Those of the `open` episodes at this cursor to which that applies. `is_far(at)` tests one component.
Mask outside_every_component(const Mixture& mixture, Cursor episode, Mask open, double least_log_weight,
                             auto is_far) {
  for (Cursor at = episode; at.column < mixture.data.columns && any(open); at.column += mixture.width)
    open = open && (at.load(mixture.log_weights(), 0) < least_log_weight || is_far(at));
  return open;
}

}  // namespace filterbench
