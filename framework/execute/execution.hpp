// A plan from start to end: train, tune, evaluate.
#pragma once

#include "tuning.hpp"

namespace filterbench::host {

struct RunOptions {
  std::filesystem::path out{};  ///< locked by the caller; if empty, nothing is stored
  /// Where several runs keep their policies and tuning, so that only the first does that work. Without it,
  /// a cell that needs either goes whole to one shard.
  std::filesystem::path shared{};
  Store::Reuse reuse = Store::resume;
  Resources resources{};
  Listener listener{};
};

struct Execution {
  std::vector<Outcome> outcomes;
  std::vector<Identity> journals;  ///< of each cell
  std::vector<TuningScore> tuning_scores;
  std::vector<TrainingJob*> training_jobs;  ///< those that were needed here
};

Execution execute(Plan& plan, const RunOptions& options);

}  // namespace filterbench::host
