#pragma once

#include "citations.hpp"
#include "filterbench/plugin.hpp"

namespace filterbench {

Plugin renyi2_measure();
Plugin shannon_measure();
Plugin covariance_trace_measure();
Plugin mse_measure();
Plugin rmse_measure();
Plugin nll_measure();
Plugin nees_measure();
Plugin log_likelihood_measure();
Plugin control_cost_measure();
Plugin gain_error_measure();

}  // namespace filterbench
