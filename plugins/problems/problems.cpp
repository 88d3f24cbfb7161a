#include "problems.hpp"

FILTERBENCH_LIBRARY(filterbench::mixture_problem())
