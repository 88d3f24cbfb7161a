// The CPU time that each policy of a run's folder took to train. It is not in the policy's file, which is the
// same on every rerun.
#pragma once

#include "scenario/document.hpp"

namespace filterbench::host {

/// NaN if unknown.
double training_seconds(const std::filesystem::path& folder, const Json& setup);

/// The folder must be locked.
void note_training_seconds(const std::filesystem::path& folder, const Json& setup, double seconds);

}  // namespace filterbench::host
