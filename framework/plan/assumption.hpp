// A filter's "model": the system that it assumes, where that differs from the truth.
#pragma once

#include "planner.hpp"

namespace filterbench::host {

/// The filter as it is built on this testbed. Gives nothing after a fault, as when its model lacks a state
/// that one of the measures names. The model of a filter in a list changes that of the filter that holds it.
/// Free parameters have their starting values.
std::optional<PluginSpec> with_assumed_models(PluginSpec filter, const Testbed& testbed,
                                              std::span<const PluginSpec> measures, Planner& planner);

/// The free parameters of a filter that `with_assumed_models` has given as `assuming`, with their places.
std::vector<FreeParameter> located_parameters(const PluginSpec& filter, const PluginSpec& assuming,
                                              const Testbed& testbed, Planner& planner);

/// Sets the testbed's shared states to those in the model of each of these filters that can run on it.
void find_shared_states(Testbed& testbed, std::span<const PluginSpec* const> filters,
                        std::span<const PluginSpec> measures, Planner& planner);

}  // namespace filterbench::host
