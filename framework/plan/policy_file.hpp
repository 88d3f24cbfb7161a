// Saved policies, whose format docs/results.md describes.
#pragma once

#include "training_job.hpp"

namespace filterbench::host {

struct PolicyFile {
  Json setup;
  PolicyShape shape;
  TrainedPolicy policy;
};

/// Throws `BadInput`.
PolicyFile read_policy(const std::filesystem::path& file);

/// True of a policy that is damaged, cut short or of a later format too.
bool begins_as_policy(const std::filesystem::path& file);

void write_policy(const TrainingJob& job, std::ostream& out);

/// A plugin of a `setup`, as a scenario would name it.
Json without_fingerprints(Json plugin);

/// Why weights made for one shape cannot be used with another; empty if they can.
std::string misfit(const PolicyShape& made_for, const PolicyShape& needed);

}  // namespace filterbench::host
