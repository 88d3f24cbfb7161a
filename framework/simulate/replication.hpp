// Whether a filter gives another answer on the same log with other draws, and so must be run several times.
#pragma once

#include "platform/limits.hpp"
#include "testbed.hpp"

namespace filterbench::host {

/// Whether two runs of its first steps differ. They are made in a child, since a filter may crash or start
/// threads; if it fails there, its cell will too.
bool draws_random_numbers(const PluginSpec& filter, const Testbed& testbed, const Limits& limits);

}  // namespace filterbench::host
