// The parameter with which a measure is confined to some of the states.
#pragma once

#include "filterbench/dense_limit.hpp"
#include "filterbench/parameters.hpp"
#include "filterbench/system.hpp"
#include "filterbench/term.hpp"

namespace filterbench {

/// Which states a measure takes unless it is told.
enum class UsualStates : std::uint8_t { all, with_truth, scored };

inline Parameter states_parameter(UsualStates usual) {
  constexpr std::array otherwise{"all", "all that have a truth",
                                 "those that the system names, or else all that have a truth"};
  return {"states", Type::texts, optional,
          std::string("The states to score; if left out, ") + otherwise[static_cast<std::size_t>(usual)]};
}

/// For a message: the first few, with each group named once.
inline std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most_letters = 200;
  std::string list;
  for (const std::string& name : names) {
    if (name.ends_with(']') && !name.ends_with("[0]")) continue;
    if (list.size() > most_letters) return list + ", ...";
    list += (list.empty() ? "" : ", ") + name.substr(0, name.find('['));
  }
  return list;
}

/// Those that the parameter "states" or "channels" names, in ascending order. `kind` is its singular.
inline std::vector<int> named_coordinates(const Arguments& arguments, const Space& space,
                                          const std::string& kind) {
  const std::string parameter = kind + "s", lacks = "the system has no " + kind + " '",
                    has = "'; its " + parameter + " are " + listed(space.names);
  std::vector<int> all;
  for (const std::string& name : arguments.texts(parameter)) {
    const std::vector<int> found = space.find(name);
    if (found.empty()) arguments.check(false, parameter, std::string(lacks).append(name).append(has));
    all.insert(all.end(), found.begin(), found.end());
  }
  std::ranges::sort(all);
  if (const auto twice = std::ranges::adjacent_find(all); twice != all.end())
    arguments.check(false, parameter, "names '" + space.names[*twice] + "' twice");
  arguments.stop_at_faults();
  return all;
}

/// In ascending order.
inline std::vector<int> chosen_states(const Arguments& arguments, UsualStates usual) {
  const Description& system = arguments.system().description();
  if (arguments.has("states")) return named_coordinates(arguments, system.states, "state");
  if (usual == UsualStates::all) return indices(system.states.size());
  std::vector<int> states;
  const std::vector<int> with_truth = arguments.states_with_truth();
  for (const std::string& name : system.scored_states) {
    for (const int state : system.states.find(name)) {
      if (usual == UsualStates::scored && std::ranges::binary_search(with_truth, state))
        states.push_back(state);
    }
  }
  std::ranges::sort(states);
  if (states.empty()) states = with_truth;
  arguments.require(!states.empty(), "", "needs the truth; name its columns in /data/truth");
  return states;
}

/// For a measure that needs their joint covariance or density.
inline std::vector<int> few_chosen_states(const Arguments& arguments, UsualStates usual) {
  std::vector<int> states = chosen_states(arguments, usual);
  require_dense_size(arguments, static_cast<int>(states.size()), "states",
                     R"(name fewer in "states", or use rmse or crps)");
  return states;
}

}  // namespace filterbench
