#pragma once

#include "commands.hpp"
#include "plan/plan.hpp"

namespace filterbench::host {

/// Submits this `run` as an array of shards, and a merge that waits for them.
int submit_to_slurm(const Plan& plan, const CommandLine& line, const Words& sbatch_options);

}  // namespace filterbench::host
