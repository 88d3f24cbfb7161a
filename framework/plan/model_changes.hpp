// A filter's "model" without a "type", which lists changes to another system's parameters.
//
// Objects merge by key, and null removes a key. Whatever has an entry per state, channel or control is
// inherited by name, in whichever form it was written, since the model may list other states or another
// order.
#pragma once

#include "registry/plugin_spec.hpp"

namespace filterbench::host {

/// The whole system that `changes` make of `base`, which `described` describes. Unusable after a fault.
Json with_changes(const PluginSpec& base, const Description& described, const Json& changes,
                  const Place& place, Faults& faults);

}  // namespace filterbench::host
