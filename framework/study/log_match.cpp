#include "log_match.hpp"

#include <fmt/format.h>

#include <cmath>

namespace filterbench::host {

std::vector<int> match_recording(const Recording& log, const Description& system, const std::string& label,
                                 Faults& faults) {
  const Place data = Place() / "data";
  const auto expect = [&](const char* key, std::size_t found, const std::vector<std::string>& wanted) {
    if (found != wanted.size())
      faults.add(data / key, fmt::format("names {} columns, but {} needs {}: [{}]", found, label,
                                         wanted.size(), fmt::join(wanted, ", ")));
  };
  expect("observations", log.observations.size(), system.channels.names);
  expect("known", log.known.size(), system.known);
  if (!log.controls.empty()) expect("controls", log.controls.size(), system.controls.names);
  if (system.continuously_observed && std::ranges::adjacent_find(log.times) != log.times.end()) {
    faults.add(data / "time", fmt::format("repeats the time {}, but {} is observed continuously",
                                          *std::ranges::adjacent_find(log.times), label));
  }
  if (!system.observed_at_start &&
      std::ranges::any_of(log.observations, [](const auto& column) { return !std::isnan(column[0]); })) {
    faults.notes.push_back(
        fmt::format("{} has no observation at step 0, so that of the first row is not used", label));
  }
  std::vector<int> states;
  for (const auto& [state, column] : log.truth) {
    const auto& names = system.states.names;
    const auto found = std::ranges::find(names, state);
    if (found == names.end())
      faults.add(data / "truth" / state,
                 fmt::format("{} has no such state; {}", label, suggest(state, names)));
    if (found != names.end()) states.push_back(static_cast<int>(found - names.begin()));
  }
  std::ranges::sort(states);
  return states;
}

}  // namespace filterbench::host
