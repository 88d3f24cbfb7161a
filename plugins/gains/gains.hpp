#pragma once

#include "citations.hpp"
#include "filterbench/plugin.hpp"

namespace filterbench {

Plugin constant_gain();
Plugin galerkin_gain();
Plugin kernel_gain();
Plugin rkhs_gain();
Plugin differential_td_gain();
Plugin bellman_gain();
Plugin auto_gain();

}  // namespace filterbench
