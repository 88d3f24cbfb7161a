// A filter's "model": the system that it assumes, where that differs from the truth.
#pragma once

#include "planner.hpp"

namespace filterbench::host {

/// The filter as it is built on this stage. Gives nothing after a fault.
std::optional<Recipe> with_assumed_model(Recipe filter, const Stage& stage, Planner& planner);

}  // namespace filterbench::host
