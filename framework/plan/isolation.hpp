// Planning builds plugins, and a constructor may crash, hang or start threads. So a worker plans, and shows
// in its heartbeat which plugin it is trying. If it dies there, another starts over and leaves that one out.
#pragma once

#include "plan.hpp"

namespace filterbench::host {

/// As `plan_cells`. It needs no worker if all plugins are the program's own.
Plan plan_in_isolation(const Scenario& scenario, const Registry& registry, const Limits& limits,
                       Faults& faults);

/// The worker's service.
std::string serve_planning(const std::string& request);

}  // namespace filterbench::host
