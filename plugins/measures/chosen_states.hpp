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

/// In ascending order.
inline std::vector<int> chosen_states(const Arguments& arguments, UsualStates usual) {
  const Description& system = arguments.system().description();
  const auto& names = system.states.names;
  std::vector<int> states;
  if (arguments.has("states")) {
    for (const std::string& name : arguments.texts("states")) {
      const std::vector<int> found = system.states.find(name);
      if (found.empty())
        arguments.check(false, "states",
                        "the system has no state '" + name + "'; its states are " + listed(names));
      states.insert(states.end(), found.begin(), found.end());
    }
    std::ranges::sort(states);
    if (const auto twice = std::ranges::adjacent_find(states); twice != states.end())
      arguments.check(false, "states", "names '" + names[*twice] + "' twice");
    arguments.stop_at_faults();
    return states;
  }
  if (usual == UsualStates::all) return indices(system.states.size());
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
