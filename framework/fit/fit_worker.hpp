// Fits a cell's free parameters by maximum likelihood: on all recorded episodes, and again without each fold.
#pragma once

#include "plan/worker.hpp"

namespace filterbench::host {

/// Its one block gives an outcome with a `fit`. The cell and the testbed must outlive it.
std::unique_ptr<Worker> fit_worker(const Cell& cell, const Testbed& testbed);

/// About how many steps of the filter a fit on so many rows takes.
double usual_steps_of_fit(std::size_t parameters, double rows);

}  // namespace filterbench::host
