// Checks a JSON object against declared parameters.
#pragma once

#include <span>

#include "document.hpp"
#include "filterbench/parameters.hpp"

namespace filterbench::host {

/// Returns the parameters with their defaults filled in. Those that are faulty, or optional and left out,
/// are null. `other_keys` are allowed and ignored; plugin parameters are passed through unchecked.
Json check_fields(const Json& object, const Place& place, std::span<const Parameter> parameters,
                  std::span<const std::string> other_keys, Faults& faults);

/// "an integer from 2 to 10", as messages and `list` put it.
std::string describe(const Parameter& parameter);

}  // namespace filterbench::host
