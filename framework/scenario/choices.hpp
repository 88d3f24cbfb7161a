// A scenario's references to plugins, with their sweeps multiplied out.
#pragma once

#include <optional>

#include "document.hpp"

namespace filterbench::host {

inline constexpr std::size_t most_cells = 100000;

struct Choice {
  std::string type, label;
  Json parameters;  ///< not yet checked; includes "type" and "label"
  Place place;
};

/// One plugin: a name, or an object with "type". It must not hold a sweep.
std::optional<Choice> read_choice(const Json& value, const Place& place, Faults& faults);

/// A list of plugins, with distinct labels.
std::vector<Choice> read_choices(const Json& list, const Place& place, Faults& faults);

}  // namespace filterbench::host
