// A scenario's cells. Planning builds every plugin once, so that whatever cannot run is known before any
// work.
#pragma once

#include "cell.hpp"
#include "platform/limits.hpp"
#include "scenario/scenario.hpp"
#include "training_job.hpp"

namespace filterbench::host {

inline constexpr int most_shards = 10000;

struct Shard {
  int index, count;
  bool operator==(const Shard&) const = default;
};

/// A pairing that cannot work.
struct InapplicableCell {
  Labels labels;
  std::string reason;
};

/// What the results record of a recorded episode.
struct LogOutline {
  std::string name;
  int steps = 0;
  std::vector<int> edges{};     ///< as `Recording::block_edges`
  std::vector<double> times{};  ///< of those steps, if it has times
};

/// What all cells of a study have in common.
struct StudyInfo {
  Study kind = Study::filter;
  Labels columns;
  std::vector<std::string> overs;  ///< how a measure is reduced over an episode
  std::vector<std::string> parts;  ///< among which the time is divided
  bool recorded = false;
  Json resolved;  ///< the scenario with every default written out
  Objective objective;
  std::string fingerprint{};  ///< of every cell and candidate, and their code
  std::optional<Shard> shard{};
  std::vector<InapplicableCell> inapplicable{};
  std::vector<LogOutline> logs{};

  static StudyInfo of(Study study);
  /// Calls `visit(measure, over)` for each of a cell's rows in the summary.
  void for_each_row(const CellInfo& cell, auto visit) const {
    for (std::size_t m = 0; m < cell.measures.size(); ++m) {
      for (const std::string& over : overs) {
        if (cell.measures[m].has(over)) visit(m, over);
      }
    }
  }

  /// Then a cell's episodes are replicates, and only a random filter has several.
  [[nodiscard]] bool is_on_one_log() const { return recorded && logs.size() < 2; }
  [[nodiscard]] bool of_filters() const { return kind == Study::filter; }
  [[nodiscard]] std::string episodes_word() const { return of_filters() ? "episodes" : "trials"; }
};

/// The candidates for one cell. The best on episodes of their own takes its place.
struct TuningGroup {
  std::size_t cell;
  std::vector<std::shared_ptr<const Cell>> candidates;
};

/// All that a worker needs, as plain data (transfer.hpp). Its parts never change, so that copies share them.
/// It refers to its registry, which must outlive it.
struct Plan : StudyInfo {
  std::vector<std::shared_ptr<const Cell>> cells;
  std::vector<TuningGroup> tuning_groups;
  int tuning_episodes = 0;
  std::vector<std::shared_ptr<const TrainingJob>> training_jobs;  ///< policies to train before the cells run
  std::vector<const Entry*> plugins;

  [[nodiscard]] std::vector<CellInfo> infos() const {
    std::vector<CellInfo> all;
    for (const auto& cell : cells) all.push_back(*cell);
    return all;
  }

  [[nodiscard]] Plan for_shard(std::optional<Shard> part) const;
  /// Each of `done` takes the place of the job of its name.
  [[nodiscard]] Plan with_policies(std::vector<TrainingJob> done) const;
  /// Each of its cells and candidates that `renewed` names is replaced.
  [[nodiscard]] Plan with_cells(const std::map<const Cell*, std::shared_ptr<const Cell>>& renewed) const;
  /// `winners` gives the cell that takes the place of each tuning group's.
  [[nodiscard]] Plan with_winners(const std::map<std::size_t, std::shared_ptr<const Cell>>& winners) const;
};

/// Builds every plugin once. If some are not the program's own, a worker does that.
Plan plan_study(const Scenario& scenario, const Registry& registry, Faults& faults,
                const Limits& limits = {});

}  // namespace filterbench::host
