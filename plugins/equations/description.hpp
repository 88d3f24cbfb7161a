// What a typed system states about itself beside its dynamics and its observation.
#pragma once

#include "formula_reader.hpp"

namespace filterbench::equations {

Description describe(FormulaReader& reader);

}  // namespace filterbench::equations
