// What a typed system states about itself beside its dynamics and its observation.
#pragma once

#include "worksheet.hpp"

namespace filterbench::equations {

Description describe(Worksheet& sheet);

}  // namespace filterbench::equations
