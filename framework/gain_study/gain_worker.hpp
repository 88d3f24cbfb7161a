// The trials of a cell that compares gain solvers. A trial's particles do not depend on the gain.
#pragma once

#include "plan/worker.hpp"

namespace filterbench::host {

/// It refers to the cell and to the problem, which is that of the cell.
std::unique_ptr<Worker> gain_worker(const Cell& cell, const Problem& problem, Phase phase);

}  // namespace filterbench::host
