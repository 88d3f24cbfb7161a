#pragma once

#include "filterbench/system.hpp"
#include "recording.hpp"

namespace filterbench::host {

/// Checks that the series of a role name the system's coordinates, each once and in a believable order.
/// Returns those that they give, ascending.
std::vector<int> match_columns(std::span<const LogSeries> all, ColumnRole role, const Description& system,
                               const std::string& label, Faults& faults);

}  // namespace filterbench::host
