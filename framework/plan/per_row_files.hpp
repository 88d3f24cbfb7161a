// Which cells write the files that have rows for every step.
#pragma once

#include "planner.hpp"

namespace filterbench::host {

class PerRowFiles {
 public:
  /// The specs are all that the scenario lists, with its sweeps written out.
  PerRowFiles(const Scenario& scenario, std::span<const PluginSpec> systems,
              std::span<const Candidates> filters);

  /// Sets `per_row` and `is_in_large_sweep`, and notes what is left out.
  void decide(const Testbed& testbed, const PluginSpec& filter, CellInfo& cell, Faults& faults) const;

 private:
  std::optional<bool> wanted_;
  std::set<std::string> swept_;  ///< the places of the entries that have a sweep
  double swept_cells_ = 0;
};

}  // namespace filterbench::host
