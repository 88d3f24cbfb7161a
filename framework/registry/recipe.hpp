// A plugin with checked parameters, from which each thread builds its own instance.
#pragma once

#include <optional>

#include "filterbench/controller.hpp"
#include "filterbench/filter.hpp"
#include "filterbench/gain.hpp"
#include "filterbench/measure.hpp"
#include "registry.hpp"
#include "scenario/choices.hpp"

namespace filterbench::host {

/// What a plugin is built for.
struct Setting {
  const System* system = nullptr;
  std::string label{};  ///< of the system or problem, for messages
  int dimension = 0;
  std::vector<int> states_with_truth{};
  const Problem* problem = nullptr;
  std::filesystem::path folder{};  ///< relative paths start here
};

struct Recipe {
  const Entry* entry = nullptr;
  std::string label;
  Json parameters;  ///< every one, defaults included
  Place place;
  std::map<std::string, Recipe> nested;

  /// Null if the plugin refuses its parameters or setting.
  template <class Interface>
  std::unique_ptr<Interface> try_build(const Setting& setting, Faults& faults) const;

  /// For a recipe that has been tried already.
  template <class Interface>
  [[nodiscard]] std::unique_ptr<Interface> build(const Setting& setting) const {
    Faults faults;
    auto built = try_build<Interface>(setting, faults);
    faults.raise(label);
    return built;
  }

  /// As a scenario would state it in full.
  [[nodiscard]] Json resolved() const;
};

std::optional<Recipe> resolve(const Registry& registry, Kind kind, const Choice& choice, Faults& faults);

/// Leaves out those with faults.
std::vector<Recipe> resolve(const Registry& registry, Kind kind, const std::vector<Choice>& choices,
                            Faults& faults);

}  // namespace filterbench::host
