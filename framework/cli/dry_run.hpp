#pragma once

#include "execute/scheduler.hpp"

namespace filterbench::host {

/// Lists the cells with their estimated time and memory.
void print_forecasts(const Plan& plan, const Resources& resources);

}  // namespace filterbench::host
