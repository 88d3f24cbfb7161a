// The measures of a scenario that lists none.
#pragma once

#include "planner.hpp"

namespace filterbench::host {

/// Takes the measures that need a density out of `measures`, with a note, if a belief on this many states has
/// none: they are too many, or one of the filters has no more points than that.
void drop_densities(std::vector<Choice>& measures, int states, std::span<const PluginSpec* const> filters,
                    Faults& faults);

}  // namespace filterbench::host
