// What a cell or a training will cost, from a pilot of its start.
#pragma once

#include "scheduler.hpp"

namespace filterbench::host {

struct Forecast {
  double cpu_seconds = 0;
  double megabytes = 0;         ///< of one worker, and the cell's scores
  double disk_megabytes = 0;    ///< of its results and stored work
  bool is_lower_bound = false;  ///< even its first step outlasted the pilot
  std::string error{};          ///< why the pilot failed, as the cell will
};

Forecast forecast(const Cell& cell, const Limits& limits);
Forecast forecast(const TrainingJob& job, const Limits& limits);

/// The worker's services. Each gives the first three members of a `Forecast`.
std::string serve_pilot(const std::string& request);
std::string serve_training_pilot(const std::string& request);

}  // namespace filterbench::host
