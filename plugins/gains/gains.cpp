#include "gains.hpp"

FILTERBENCH_LIBRARY(filterbench::constant_gain(), filterbench::galerkin_gain(), filterbench::kernel_gain(),
                    filterbench::rkhs_gain(), filterbench::differential_td_gain(),
                    filterbench::bellman_gain(), filterbench::auto_gain())
