// Each check runs in a process of its own, so that a crash fails that check alone.
#pragma once

#include "checks.hpp"
#include "plan/cell.hpp"
#include "platform/child.hpp"

namespace filterbench::host {

struct Subject {
  PluginSpec spec;
  std::optional<Cell> cell{};  ///< of a filter that is checked in a scenario
};

/// Those of the cell, or else of the plugin's kind. They refer to the subject.
std::vector<Check> checks_for(const Subject& subject);

/// Of one of those. The text is empty if it has passed, and otherwise says why it failed or was skipped.
Reply run_check(const Subject& subject, int index);

/// The worker's service.
std::string serve_check(const std::string& request);

}  // namespace filterbench::host
