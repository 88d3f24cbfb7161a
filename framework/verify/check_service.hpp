// Each check runs in a process of its own, so that a crash fails that check alone.
#pragma once

#include "checks.hpp"
#include "platform/child.hpp"

namespace filterbench::host {

/// Those of the plugin's kind. They refer to the spec.
std::vector<Check> checks_for(const PluginSpec& spec);

/// Of one of those. The text is empty if it has passed, and otherwise says why it failed or was skipped.
Reply run_check(const PluginSpec& spec, int index);

/// The worker's service.
std::string serve_check(const std::string& request);

}  // namespace filterbench::host
