// A plan from start to end: train, fit, tune, evaluate.
#pragma once

#include <chrono>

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
  Plan plan;  ///< with its policies and its tuned cells
  std::vector<TuningScore> tuning_scores;
  std::vector<Outcome> outcomes{};
  std::vector<Identity> journals{};  ///< of each cell
  int threads = 0;
  std::chrono::system_clock::time_point started{}, ended{};
};

Execution execute(const Plan& plan, const RunOptions& options);

}  // namespace filterbench::host
