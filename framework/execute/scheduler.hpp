// Runs blocks in worker processes, stores each as it ends, and lets a cell fail alone.
#pragma once

#include "blocks.hpp"
#include "store.hpp"

namespace filterbench::host {

struct Task {
  const Cell* cell;
  Phase phase;
  int episodes;
  Share share{};

  /// The name of its journal.
  [[nodiscard]] Identity identity() const;
};

struct Resources {
  int threads = available_cores();
  Limits limits{};
};

/// Told what fraction of some work is done, and which part of it is running.
using Listener = std::function<void(double fraction, const std::string& activity)>;

/// An outcome for each task. Without a store, nothing is kept or reused.
std::vector<Outcome> run_tasks(const StudyInfo& study, std::span<const Task> tasks,
                               const Resources& resources, Store* store, const Listener& listener);

}  // namespace filterbench::host
