#include "systems.hpp"

FILTERBENCH_LIBRARY(filterbench::circle_localization_system(), filterbench::bearing_only_system(),
                    filterbench::linear_gaussian_system(), filterbench::bimodal_parameter_system(),
                    filterbench::ship_system())
