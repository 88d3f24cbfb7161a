// A scenario's cells. Planning builds every plugin once, so that whatever cannot run is known before any
// work.
#pragma once

#include "cell.hpp"
#include "lesson.hpp"
#include "scenario/scenario.hpp"

namespace filterbench::host {

/// It refers to its scenario and registry, which must outlive it.
struct Plan {
  Labels columns;
  std::vector<std::string> overs;  ///< how a measure is reduced over an episode
  std::vector<std::string> parts;  ///< among which the time is divided
  bool recorded = false;
  std::vector<std::unique_ptr<Cell>> cells;
  std::vector<std::shared_ptr<Lesson>> lessons;  ///< policies to train before the cells run
  Json resolved;                                 ///< the scenario with every default written out
  std::vector<const Entry*> plugins;

  /// Resolves the plugins listed under `key`, and records them.
  std::vector<Recipe> enlist(const std::string& key, const Registry& registry, Kind kind,
                             const std::vector<Choice>& choices, Faults& faults);
};

Plan plan_study(const Scenario& scenario, const Registry& registry, Faults& faults);

void plan_filter_study(const Scenario& scenario, const Registry& registry, Plan& plan, Faults& faults);
void plan_gain_study(const Scenario& scenario, const Registry& registry, Plan& plan, Faults& faults);

}  // namespace filterbench::host
