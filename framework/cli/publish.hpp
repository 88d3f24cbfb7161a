// How `run` and `merge` begin and end with their --out.
#pragma once

#include "results/folder.hpp"
#include "results/results.hpp"

namespace filterbench::host {

void make_room(const ResultFolder& folder, const Frame& frame, std::span<const CellInfo> cells);

/// Writes the files and the report, prints the tables and what went wrong, and returns the exit status.
int publish(const Results& results, ResultFolder& folder, bool with_report);

}  // namespace filterbench::host
