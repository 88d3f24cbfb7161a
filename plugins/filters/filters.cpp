#include "filters.hpp"

FILTERBENCH_LIBRARY(filterbench::ekf_filter(), filterbench::gsf_filter(), filterbench::grid_filter(),
                    filterbench::bootstrap_filter(), filterbench::fpf_filter())
