// What a system makes of the interval between two rows of a log. It is found by trying the system, so it
// holds for compiled systems as for typed ones.
#pragma once

#include <cstdint>

#include "filterbench/system.hpp"
#include "recording.hpp"

namespace filterbench::host {

enum class IntervalUse : std::uint8_t {
  follows,         ///< its transition or a noise depends on dt
  constant_state,  ///< nothing happens in any interval
  odometry,        ///< only each row's controls and known inputs move it, and they cover the row's interval
  ignores,         ///< it takes the same step however long the interval is
};

/// Compares the interval that leads to `row` with the usual one. The log must have the system's inputs.
IntervalUse interval_use(const System& system, const Recording& log, int row);

}  // namespace filterbench::host
