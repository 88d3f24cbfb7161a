// The episodes of a cell that compares filters or controllers.
#pragma once

#include "plan/worker.hpp"

namespace filterbench::host {

/// It refers to the cell and to the testbed, which is that of the cell.
std::unique_ptr<Worker> filter_worker(const Cell& cell, const Testbed& testbed, Phase phase);

}  // namespace filterbench::host
