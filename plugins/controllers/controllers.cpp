#include "controllers.hpp"

FILTERBENCH_LIBRARY(filterbench::zero_controller(), filterbench::random_controller(),
                    filterbench::heuristic_controller(), filterbench::greedy_entropy_controller(),
                    filterbench::neural_controller())
