// The folder policies/ of a run: each policy is taken from there if it is up to date, and otherwise trained
// and saved.
#pragma once

#include "study/lesson.hpp"

namespace filterbench::host {

/// Told which policy is being trained, and what fraction of it is done.
using TrainingListener = std::function<void(const Lesson&, double fraction)>;

/// Throws `BadInput`, before any training, if a policy would replace a file that is not one.
void provide_policies(const std::vector<std::shared_ptr<Lesson>>& lessons, const std::filesystem::path& out,
                      const TrainingListener& listener);

}  // namespace filterbench::host
