#pragma once

#include "citations.hpp"
#include "filterbench/plugin.hpp"

namespace filterbench {

Plugin ekf_filter();
Plugin gsf_filter();
Plugin grid_filter();
Plugin bootstrap_filter();
Plugin fpf_filter();

}  // namespace filterbench
