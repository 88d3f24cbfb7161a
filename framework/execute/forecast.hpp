// What a cell will cost, from a pilot of one batch and a few steps.
#pragma once

#include "scheduler.hpp"

namespace filterbench::host {

struct Forecast {
  double cpu_seconds = 0;
  double megabytes = 0;  ///< of one worker, and the cell's scores
  std::string error{};   ///< why there is none
};

Forecast forecast(const Cell& cell, Limits limits);

/// The worker's service. It gives the CPU seconds of a batch, and the peak memory in MB.
std::string serve_pilot(const std::string& request);

}  // namespace filterbench::host
