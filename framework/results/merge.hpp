// Joins the shards of one run into the results that it would have had whole.
#pragma once

#include "results.hpp"

namespace filterbench::host {

struct Merger {
  Results results;
  std::map<std::string, std::filesystem::path> policies;  ///< where each of the run's files is now
};

/// Throws `BadInput`, naming every shard that is missing, repeated, foreign or incomplete.
Merger merge_shards(std::span<const std::filesystem::path> folders);

}  // namespace filterbench::host
