// Each policy is reused if one with its setup has been saved, and otherwise trained.
#pragma once

#include "scheduler.hpp"

namespace filterbench::host {

/// Looks in all of `folders`, which must be locked, and saves in all. The first holds unfinished training.
/// Throws `BadInput`, before any training, if a policy would replace a file that is not one.
void provide_policies(std::span<TrainingJob* const> training_jobs,
                      std::span<const std::filesystem::path> folders, const Resources& resources,
                      const Listener& listener);

}  // namespace filterbench::host
