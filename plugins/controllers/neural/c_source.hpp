// A trained control law as one C99 function, whose opening comment documents its arguments.
#pragma once

#include "control_law.hpp"

namespace filterbench::neural {

/// Throws if the system declares features that it cannot write in C.
std::string c_source(const ControlLaw& law, std::span<const double> weights, const std::string& function);

}  // namespace filterbench::neural
