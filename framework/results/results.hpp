// A finished study, whether it has just run or has been read from its folder.
#pragma once

#include "execute/execution.hpp"
#include "verdicts.hpp"

namespace filterbench::host {

inline constexpr int results_version = 2;

struct Results : StudyInfo {
  int version = results_version;  ///< of the files that it was read from
  std::filesystem::path folder;   ///< the same
  std::string scores_checksum;
  std::vector<CellInfo> cells;
  std::vector<Outcome> outcomes;
  std::vector<Identity> journals;
  std::vector<TuningScore> tuning_scores;
  std::map<std::string, TrainedPolicy> policies;  ///< by their files
  Summary summary;
  std::vector<Verdict> verdicts;
  Json provenance;  ///< plugins, build, machine, times and policies, as run.json has them

  /// Fills in the summary, and the verdicts unless this is only a shard.
  void conclude();

  /// A cumulative measure has only its final row, which this gives for either `over`.
  [[nodiscard]] const SummaryRow& row(std::size_t cell, std::size_t measure, const std::string& over) const;
  /// Of the cell that has the most; on a single log, only random filters have several.
  [[nodiscard]] int episodes() const {
    return std::ranges::max_element(cells, {}, &CellInfo::episodes)->episodes;
  }
  [[nodiscard]] const std::vector<double>& scores(std::size_t cell, std::size_t measure,
                                                  const std::string& over) const {
    return outcomes[cell].measures[measure].over(over);
  }
  [[nodiscard]] int objective_measure() const { return cells[0].find(objective.measure); }
  [[nodiscard]] const SummaryRow& objective_row(std::size_t cell) const {
    return row(cell, objective_measure(), objective.over);
  }
};

/// Notes what did the work, where and when.
Results results_of(Execution execution);

}  // namespace filterbench::host
