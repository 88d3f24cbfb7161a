// The parameter that confines a controller's measures of uncertainty to some of the states.
#pragma once

#include "filterbench/parameters.hpp"
#include "filterbench/system.hpp"

namespace filterbench {

inline Parameter cost_states_parameter() {
  return {"states", Type::texts, optional, "The states whose uncertainty is minimised; all if left out"};
}

/// Their names, or else those that the parameter `measure` gives; none for all.
inline std::vector<std::string> cost_states(const Arguments& arguments, const std::string& measure) {
  std::vector<std::string> own;
  for (const Formula& word : arguments.formulas(measure)) {
    if (word.place.starts_with(measure + "/states")) own.push_back(word.text);
  }
  if (!arguments.has("states")) return own;
  arguments.require(own.empty(), "states", "is given in \"" + measure + "\" too; remove one");
  const Space& space = arguments.system().description().states;
  std::string known;
  for (const std::string& name : space.names) known += (known.empty() ? "'; its states are " : ", ") + name;
  for (const std::string& name : arguments.texts("states"))
    arguments.require(!space.find(name).empty(), "states",
                      ("the system has no state '" + name).append(known));
  return arguments.texts("states");
}

}  // namespace filterbench
