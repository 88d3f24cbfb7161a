// Whether two runs set a cell the same task and scored it by the same rule. Only the method may differ.
#pragma once

#include "results/results.hpp"

namespace filterbench::host {

/// A cell in the baseline, and its counterpart in the new run.
struct CellPair {
  const Results &baseline, &now;
  std::size_t old_cell, new_cell;

  [[nodiscard]] const CellInfo& before() const { return baseline.cells[old_cell]; }
  [[nodiscard]] const CellInfo& after() const { return now.cells[new_cell]; }
  /// Of a measure that both have.
  [[nodiscard]] std::span<const double> old_scores(const Reported& measure, const std::string& over) const {
    return baseline.scores(old_cell, before().find(measure.name), over);
  }
  [[nodiscard]] std::span<const double> new_scores(const Reported& measure, const std::string& over) const {
    return now.scores(new_cell, after().find(measure.name), over);
  }
};

/// As the scenario names them; null if it does not.
Json states_of(const Results& results, const Reported& measure);
/// NaN if it has none.
double quantile_level_of(const Results& results, const Reported& measure);

/// Each gives the reason, with its remedy, why the two cannot be compared; or nothing if they can.
std::string other_task(const CellPair& cells);
std::string too_few_episodes(const CellPair& cells);
std::string other_measure(const CellPair& cells, const Reported& measure);

}  // namespace filterbench::host
