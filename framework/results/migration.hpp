// Opens the results of an earlier format as those of the present one. The files are never changed.
#pragma once

#include "results.hpp"

namespace filterbench::host {

/// Adds to a run.json of format 1 what format 2 has besides.
void complete_format_1(Json& manifest);

/// Some measures of format 1 had names that now mean something else. Each is converted where that is exact,
/// and otherwise renamed, so that it is never taken for the measure that has its name now.
void rename_format_1_measures(Results& results);

}  // namespace filterbench::host
