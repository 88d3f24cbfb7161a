#include "problems.hpp"

FILTERBENCH_LIBRARY(filterbench::mixture_problem(), filterbench::gamma_problem(),
                    filterbench::student_t_problem(), filterbench::banana_problem(),
                    filterbench::ring_problem(), filterbench::samples_problem())
