#include "plan.hpp"

#include <fmt/format.h>

namespace filterbench::host {
namespace {

void note_plugins(const Recipe& recipe, std::vector<const Entry*>& plugins) {
  if (std::ranges::count(plugins, recipe.entry) == 0) plugins.push_back(recipe.entry);
  for (const auto& [name, inner] : recipe.nested) note_plugins(inner, plugins);
}

}  // namespace

std::vector<Recipe> Plan::enlist(const std::string& key, const Registry& registry, Kind kind,
                                 const std::vector<Choice>& choices, Faults& faults) {
  std::vector<Recipe> recipes = resolve(registry, kind, choices, faults);
  if (!choices.empty()) resolved[key] = Json::array();

  for (const Recipe& recipe : recipes) {
    resolved[key].push_back(recipe.resolved());
    note_plugins(recipe, plugins);
  }
  return recipes;
}

Plan plan_study(const Scenario& scenario, const Registry& registry, Faults& faults) {
  Plan plan;
  plan.columns = scenario.columns;
  plan.recorded = scenario.recorded;
  for (const auto& [key, value] : scenario.document.items()) {
    if (!value.is_null()) plan.resolved[key] = value;
  }
  const std::size_t cells = scenario.systems.size() * scenario.filters.size() *
                                std::max<std::size_t>(1, scenario.controllers.size()) +
                            scenario.problems.size() * scenario.gains.size() * scenario.particles.size();
  if (cells > most_cells) {
    faults.add({}, fmt::format("has {} cells, and the limit is {}; split the scenario", cells, most_cells));
  } else {
    (scenario.study == Study::filter ? plan_filter_study : plan_gain_study)(scenario, registry, plan, faults);
  }
  return plan;
}

}  // namespace filterbench::host
