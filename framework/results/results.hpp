// A finished study, whether it has just run or has been read from its folder.
#pragma once

#include "execution/execution.hpp"
#include "verdicts.hpp"

namespace filterbench::host {

inline constexpr int results_version = 1;

struct Results : Frame {
  std::vector<CellInfo> cells;
  std::vector<Outcome> outcomes;
  std::vector<Identity> journals;
  std::vector<Audition> auditions;
  Summary summary;
  std::vector<Verdict> verdicts;
  Json provenance;  ///< plugins, build, machine, times and policies, as run.json has them

  /// Fills in the summary, and the verdicts unless this is only a shard.
  void conclude();

  [[nodiscard]] const SummaryRow& row(std::size_t cell, std::size_t measure, const std::string& over) const {
    return summary[(cell * cells[0].measures.size() + measure) * overs.size() + (over == "time" ? 1 : 0)];
  }
  [[nodiscard]] int objective_measure() const { return cells[0].find(objective.measure); }
  [[nodiscard]] const SummaryRow& objective_row(std::size_t cell) const {
    return row(cell, objective_measure(), objective.over);
  }
};

/// Executes a plan and notes what did it, where and when.
Results run_plan(Plan& plan, const Venue& venue);

}  // namespace filterbench::host
