// The parameter with which a measure of errors is confined to some of the states.
#pragma once

#include <algorithm>

#include "filterbench/parameters.hpp"
#include "filterbench/system.hpp"

namespace filterbench {

inline Parameter states_parameter() {
  return {"states", Type::texts, optional, "The states to score; if left out, all that have a truth"};
}

inline std::vector<int> chosen_states(const Arguments& arguments) {
  if (!arguments.has("states")) {
    arguments.require(!arguments.states_with_truth().empty(), "",
                      "needs the truth; name its columns in /data/truth");
    return arguments.states_with_truth();
  }
  const auto& names = arguments.system().description().states.names;
  std::string known;
  for (const std::string& name : names) known += (known.empty() ? "'; its states are " : ", ") + name;
  std::vector<int> states;
  for (const std::string& name : arguments.texts("states")) {
    states.push_back(static_cast<int>(std::ranges::find(names, name) - names.begin()));
    arguments.check(states.back() < std::ssize(names), "states",
                    ("the system has no state '" + name).append(known));
  }
  arguments.stop_at_faults();
  return states;
}

}  // namespace filterbench
