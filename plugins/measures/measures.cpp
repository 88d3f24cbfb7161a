#include "measures.hpp"

FILTERBENCH_LIBRARY(filterbench::renyi2_measure(), filterbench::renyi_measure(),
                    filterbench::shannon_measure(), filterbench::covariance_trace_measure(),
                    filterbench::mse_measure(), filterbench::rmse_measure(),
                    filterbench::spatial_rmse_measure(), filterbench::error_measure(),
                    filterbench::crps_measure(), filterbench::cramer_rao_mse_measure(),
                    filterbench::cramer_rao_rmse_measure(), filterbench::nll_measure(),
                    filterbench::nees_measure(), filterbench::nis_measure(), filterbench::lost_measure(),
                    filterbench::log_likelihood_measure(), filterbench::control_cost_measure(),
                    filterbench::state_cost_measure(), filterbench::mode_rmse_measure(),
                    filterbench::wasserstein_measure(), filterbench::latency_measure(),
                    filterbench::gain_error_measure(), filterbench::variance_ratio_measure())
