#pragma once

#include "filterbench/system.hpp"
#include "recording.hpp"

namespace filterbench::host {

/// Checks a log against a system, and returns the states that it has a truth for.
std::vector<int> match_recording(const Recording& recording, const System& system, const std::string& label,
                                 Faults& faults);

}  // namespace filterbench::host
