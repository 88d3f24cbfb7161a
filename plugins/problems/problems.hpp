#pragma once

#include "citations.hpp"
#include "filterbench/plugin.hpp"

namespace filterbench {

Plugin mixture_problem();
Plugin gamma_problem();
Plugin student_t_problem();
Plugin banana_problem();
Plugin ring_problem();
Plugin samples_problem();

}  // namespace filterbench
