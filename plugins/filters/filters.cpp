#include "filters.hpp"

FILTERBENCH_LIBRARY(filterbench::ekf_filter(), filterbench::gsf_filter(), filterbench::grid_filter(),
                    filterbench::bootstrap_filter(), filterbench::fpf_filter(), filterbench::ukf_filter(),
                    filterbench::ckf_filter(), filterbench::gauss_hermite_filter(),
                    filterbench::enkf_filter(), filterbench::etkf_filter(), filterbench::rts_smoother(),
                    filterbench::ensemble_smoother(), filterbench::particle_smoother())
