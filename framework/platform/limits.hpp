// What the machine offers, and what one cell may use of it.
#pragma once

#include <limits>

namespace filterbench::host {

int available_cores();

/// Three quarters of the physical memory, or less if this process is limited.
double available_megabytes();

struct Limits {
  double seconds = std::numeric_limits<double>::infinity();  ///< of CPU time, for a cell or a training
  double stall_seconds = 600;                                ///< without finishing a step
  double megabytes = available_megabytes();                  ///< of each worker
};

}  // namespace filterbench::host
