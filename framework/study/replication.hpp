// Whether a filter gives another answer on the same log with other draws, and so must be run several times.
#pragma once

#include "stage.hpp"

namespace filterbench::host {

/// Particles always count as random. Any other filter does if two runs of its first steps differ.
bool is_random(const Recipe& filter, const Stage& stage);

}  // namespace filterbench::host
