// A filter's "model": the system that it assumes, where that differs from the truth.
#pragma once

#include "planner.hpp"

namespace filterbench::host {

/// The filter as it is built on this testbed. Gives nothing after a fault.
/// The model of a filter in a list changes that of the filter that holds it.
std::optional<PluginSpec> with_assumed_models(PluginSpec filter, const Testbed& testbed, Planner& planner);

}  // namespace filterbench::host
