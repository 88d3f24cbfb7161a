// Lookup tables in one or two dimensions, which formulas call like functions.
#pragma once

#include "formula_reader.hpp"

namespace filterbench::equations {

/// From one part of the parameter "tables". Throws at a fault.
Function read_table(FormulaReader& reader, const Formula& table);

}  // namespace filterbench::equations
