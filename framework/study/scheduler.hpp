// Runs a plan's blocks on several threads and appends them in order, so that results do not depend on the
// threads.
#pragma once

#include <functional>

#include "plan.hpp"

namespace filterbench::host {

/// Told, from one thread at a time, which cell is running and what fraction of it is done.
using Listener = std::function<void(std::size_t cell, double fraction)>;

/// Calls `work` so that whatever it runs in parallel uses this many threads; with 0, every core.
void with_threads(int threads, const std::function<void()>& work);

/// An outcome for each cell. One that throws fails alone.
std::vector<Outcome> run_plan(const Plan& plan, const Listener& listener = {});

}  // namespace filterbench::host
