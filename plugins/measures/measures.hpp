#pragma once

#include "citations.hpp"
#include "filterbench/measure.hpp"
#include "filterbench/plugin.hpp"

namespace filterbench {

/// The doubt about a score that means nothing: one such in twenty marks the result.
inline constexpr double one_in_twenty = 20;

Plugin renyi2_measure();
Plugin renyi_measure();
Plugin shannon_measure();
Plugin covariance_trace_measure();
Plugin mse_measure();
Plugin rmse_measure();
Plugin spatial_rmse_measure();
Plugin error_measure();
Plugin crps_measure();
Plugin cramer_rao_mse_measure();
Plugin cramer_rao_rmse_measure();
Plugin nll_measure();
Plugin nees_measure();
Plugin nis_measure();
Plugin lost_measure();
Plugin latency_measure();
Plugin log_likelihood_measure();
Plugin control_cost_measure();
Plugin state_cost_measure();
Plugin mode_rmse_measure();
Plugin wasserstein_measure();
Plugin gain_error_measure();
Plugin variance_ratio_measure();

}  // namespace filterbench
