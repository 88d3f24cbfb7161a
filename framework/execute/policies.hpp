// Each policy is reused if one with its setup has been saved, and otherwise trained.
#pragma once

#include "scheduler.hpp"

namespace filterbench::host {

/// Gives the jobs with their policies, or with the reasons that they have none. It looks in all of `folders`,
/// which must be locked, and saves in all. The first holds unfinished training. Throws `BadInput`, before any
/// training, if a policy would replace a file that is not one.
std::vector<TrainingJob> provide_policies(std::vector<TrainingJob> jobs,
                                          std::span<const std::filesystem::path> folders,
                                          const Resources& resources, const Listener& listener);

/// The worker's service.
std::string serve_training(const std::string& request);

}  // namespace filterbench::host
