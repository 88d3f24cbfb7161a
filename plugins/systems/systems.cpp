#include "systems.hpp"

FILTERBENCH_LIBRARY(filterbench::circle_localization_system(), filterbench::bearing_only_system(),
                    filterbench::linear_gaussian_system(), filterbench::bimodal_parameter_system(),
                    filterbench::ship_system(), filterbench::pendulum_system(),
                    filterbench::growth_model_system(), filterbench::lorenz63_system(),
                    filterbench::lorenz96_system(), filterbench::coordinated_turn_system(),
                    filterbench::stochastic_volatility_system())
