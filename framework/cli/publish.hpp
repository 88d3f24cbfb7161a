// How `run` and `merge` begin and end with their --out.
#pragma once

#include "results/folder.hpp"
#include "results/results.hpp"

namespace filterbench::host {

/// Before any work, refuses what the plan must not replace and keeps a copy of what it will.
void make_room(ResultFolder& folder, const Plan& plan);

/// Writes the files and the report, prints the tables and what went wrong, and returns the exit status.
int publish(const Results& results, ResultFolder& folder, bool with_report);

}  // namespace filterbench::host
