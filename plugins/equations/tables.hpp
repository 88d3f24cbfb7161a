// Lookup tables in one or two dimensions, which formulas call like functions.
#pragma once

#include "worksheet.hpp"

namespace filterbench::equations {

/// From one part of the parameter "tables". Throws at a fault.
Function read_table(Worksheet& sheet, const Formula& table);

}  // namespace filterbench::equations
