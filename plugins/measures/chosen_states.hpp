// The parameter with which a measure is confined to some of the states.
#pragma once

#include "filterbench/noise.hpp"
#include "filterbench/parameters.hpp"

namespace filterbench {

/// Which states a measure takes unless it is told.
enum class UsualStates : std::uint8_t { all, with_truth, scored };

inline Parameter states_parameter(UsualStates usual) {
  constexpr std::array otherwise{"all", "all that have a truth",
                                 "those that the system names, or else all that have a truth"};
  return {"states", Type::texts, optional,
          std::string("The states to score; if left out, ") + otherwise[static_cast<std::size_t>(usual)]};
}

/// In ascending order.
inline std::vector<int> chosen_states(const Arguments& arguments, UsualStates usual) {
  const Description& system = arguments.system().description();
  const auto& names = system.states.names;
  std::vector<int> states;
  if (arguments.has("states")) {
    std::string known;
    for (const std::string& name : names) known += (known.empty() ? "'; its states are " : ", ") + name;
    for (const std::string& name : arguments.texts("states")) {
      const auto state = static_cast<int>(std::ranges::find(names, name) - names.begin());
      arguments.check(state < std::ssize(names), "states",
                      ("the system has no state '" + name).append(known));
      arguments.check(state == std::ssize(names) || std::ranges::count(states, state) == 0, "states",
                      "names '" + name + "' twice");
      states.push_back(state);
    }
    arguments.stop_at_faults();
    std::ranges::sort(states);
    return states;
  }
  if (usual == UsualStates::all) return indices(system.states.size());
  for (const int state : arguments.states_with_truth()) {
    if (usual == UsualStates::scored && std::ranges::count(system.scored_states, names[state]) > 0)
      states.push_back(state);
  }
  if (states.empty()) states = arguments.states_with_truth();
  arguments.require(!states.empty(), "", "needs the truth; name its columns in /data/truth");
  return states;
}

}  // namespace filterbench
