// The controller whose controls are typed formulas of time. It is in this library for the parser's sake.
#pragma once

#include "filterbench/plugin.hpp"

namespace filterbench::equations {

Plugin prescribed_controller();

}  // namespace filterbench::equations
