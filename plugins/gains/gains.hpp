#pragma once

#include "citations.hpp"
#include "filterbench/plugin.hpp"

namespace filterbench {

Plugin constant_gain();
Plugin galerkin_gain();
Plugin kernel_gain();
Plugin rkhs_gain();

}  // namespace filterbench
