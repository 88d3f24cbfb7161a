#pragma once

#include "citations.hpp"
#include "filterbench/plugin.hpp"

namespace filterbench {

Plugin zero_controller();
Plugin random_controller();
Plugin heuristic_controller();
Plugin greedy_entropy_controller();
Plugin neural_controller();

}  // namespace filterbench
