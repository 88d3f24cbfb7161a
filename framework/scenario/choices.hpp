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
  std::string tuned{};                       ///< its values of the tuned parameters, as in "components=8"
  std::shared_ptr<const Json> with_lists{};  ///< the parameters with their {"tune": ...}, if they had any
};

/// One plugin: a name, or an object with "type". It must hold no sweep and nothing to tune.
std::optional<Choice> read_choice(const Json& value, const Place& place, Faults& faults);

/// As in "rmse[x,y]"; the type alone if `states` is null.
std::string label_of_measure(const std::string& type, const Json& states);

/// The list with such labels for the measures that have none, and share their type with another.
Json labelled_by_states(Json measures);

enum class Tuning : bool { refused, allowed };

/// A list of plugins. Their labels are distinct, except that the candidates for one tuned plugin follow each
/// other under one label.
std::vector<Choice> read_choices(const Json& list, const Place& place, Faults& faults,
                                 Tuning tuning = Tuning::refused);

}  // namespace filterbench::host
