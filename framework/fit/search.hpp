// Finds a log-likelihood's maximum from afar, with NLopt's BOBYQA (Powell 2009), which needs no derivatives.
#pragma once

#include "peak.hpp"

namespace filterbench::host {

/// To within about `resolution` on each axis, with first steps of `reach`.
Shares search(const LikelihoodSurface& surface, Shares start, double reach, double resolution);

/// Searches, and then climbs. An axis is held at a bound if that is as good as anywhere, and held where it
/// started if it makes no difference.
Peak maximise(const LikelihoodSurface& surface, const Shares& start, double reach);

}  // namespace filterbench::host
