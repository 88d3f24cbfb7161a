#include "model_match.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "filterbench/term.hpp"

namespace filterbench::host {
namespace {

using Names = std::vector<std::string>;

std::vector<int> places_by_name(const Names& wanted, const Names& among) {
  std::unordered_map<std::string_view, int> places;
  for (int i = 0; i < std::ssize(among); ++i) places.emplace(among[i], i);
  std::vector<int> found;
  for (const std::string& name : wanted) {
    const auto place = places.extract(name);  // so that no place is given twice
    found.push_back(place ? place.mapped() : ModelMatch::none);
  }
  return found;
}

std::vector<int> places_of_inputs(const Names& model, const Names& truth) {
  std::vector<int> places = places_by_name(model, truth);
  return std::ranges::count(places, ModelMatch::none) == 0 ? places : indices(static_cast<int>(model.size()));
}

std::array<std::size_t, 3> counts_of_inputs(const Description& system) {
  return {system.channels.names.size(), system.controls.names.size(), system.known.size()};
}

/// Each coordinate in words: "a line", "an angle of period 360" or "entry 0 of a rotation".
Names kinds_of(const Space& space, bool with_periods) {
  Names kinds;
  for (const Period period : space.periods)
    kinds.push_back(with_periods && period != 0 ? fmt::format("an angle of period {:.9g}", period.length)
                                                : "a line");
  for (const int first : space.rotations) {
    for (int i = 0; i < 3; ++i) kinds[first + i] = fmt::format("entry {} of a rotation", i);
  }
  return kinds;
}

std::string first_other_kind(const Space& model, const Space& truth, const std::vector<int>& places,
                             bool by_name) {
  const Names own = kinds_of(model, by_name), others = kinds_of(truth, by_name);
  for (int i = 0; i < model.size(); ++i) {
    if (places[i] == ModelMatch::none || own[i] == others[places[i]]) continue;
    return fmt::format("its state {} is {}, but the truth's {} is {}; declare them alike{}", model.names[i],
                       own[i], truth.names[places[i]], others[places[i]], by_name ? ", or rename one" : "");
  }
  return "";
}

}  // namespace

ModelMatch::ModelMatch(const Description& model, const Description& truth)
    : states(places_by_name(model.states.names, truth.states.names)),
      channels(places_of_inputs(model.channels.names, truth.channels.names)),
      controls(places_of_inputs(model.controls.names, truth.controls.names)),
      known(places_of_inputs(model.known, truth.known)),
      states_in_model(truth.states.size(), none),
      space(&model.states) {
  const bool by_name = std::ranges::count(states, none) < model.states.size();
  if (!by_name && model.states.size() == truth.states.size()) {
    states = indices(model.states.size());
    space = &truth.states;
  }
  for (int i = 0; i < model.states.size(); ++i) {
    if (states[i] != none) states_in_model[states[i]] = i;
  }
  if (counts_of_inputs(model) != counts_of_inputs(truth)) {
    fault = fmt::format("has {} channels, controls and known inputs, but the truth has {}; it needs as many",
                        fmt::join(counts_of_inputs(model), ", "), fmt::join(counts_of_inputs(truth), ", "));
  } else if (!by_name && model.states.size() != truth.states.size()) {
    fault = fmt::format("has no state of the truth's; states match by name, and those are {}",
                        first_names(truth.states.names));
  } else {
    fault = first_other_kind(model.states, truth.states, states, by_name);
  }
}

bool ModelMatch::has_same_states() const {
  return states == indices(static_cast<int>(states_in_model.size()));
}

bool ModelMatch::has_same_inputs() const {
  return std::ranges::is_sorted(channels) && std::ranges::is_sorted(controls) &&
         std::ranges::is_sorted(known);
}

std::vector<int> ModelMatch::in_model(std::span<const int> true_states) const {
  std::vector<int> places;
  for (const int state : true_states) {
    if (states_in_model[state] != none) places.push_back(states_in_model[state]);
  }
  return places;
}

std::string first_names(std::span<const std::string> names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 12);
  return fmt::format("{}{}", fmt::join(names.first(shown), ", "),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

}  // namespace filterbench::host
