// Checks a JSON object against declared parameters.
#pragma once

#include <span>

#include "value_rules.hpp"

namespace filterbench::host {

/// Returns the parameters with their defaults filled in. Those that are faulty, or optional and left out,
/// are null. `other_keys` are allowed and ignored; plugin parameters are passed through unchecked.
Json check_fields(const Json& object, const Place& place, std::span<const Parameter> parameters,
                  std::span<const std::string> other_keys, Faults& faults);

}  // namespace filterbench::host
