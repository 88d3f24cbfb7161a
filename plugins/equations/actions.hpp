// A typed system's discrete controls.
#pragma once

#include "filterbench/system.hpp"
#include "formula_reader.hpp"

namespace filterbench::equations {

/// From the parameter "actions". Its limits are the least that hold them all.
ControlBound bound_of_actions(FormulaReader& reader);

}  // namespace filterbench::equations
