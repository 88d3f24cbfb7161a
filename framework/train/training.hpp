#pragma once

#include "checkpoints.hpp"
#include "plan/training_job.hpp"

namespace filterbench::host {

/// Builds the job's plugins, so it belongs in a child process. `progress` gets the fraction done.
TrainedPolicy train(const TrainingJob& job, int threads, Checkpoints& checkpoints,
                    const std::function<void(double)>& progress);

}  // namespace filterbench::host
