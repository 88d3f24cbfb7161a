#pragma once

#include <array>

#include "citations.hpp"
#include "filterbench/noise.hpp"
#include "filterbench/plugin.hpp"

namespace filterbench {

Plugin circle_localization_system();
Plugin bearing_only_system();
Plugin linear_gaussian_system();
Plugin bimodal_parameter_system();
Plugin ship_system();
Plugin pendulum_system();
Plugin growth_model_system();
Plugin lorenz63_system();
Plugin lorenz96_system();
Plugin coordinated_turn_system();
Plugin stochastic_volatility_system();

inline std::array<double, 2> plane_point(const Arguments& arguments, const std::string& name) {
  const auto values = arguments.numbers(name);
  arguments.require(values.size() == 2, name, "must be a point in the plane, [x, y]");
  return {values[0], values[1]};
}

inline Parameter prior_parameter(const char* preset) {
  return {"prior", Type::mixture, preset, "The state at step 0"};
}

inline void require_density(const Arguments& arguments, const Gaussians& observation_noise) {
  arguments.require(is_definite(observation_noise), "R",
                    "must be positive definite; give an exact channel a tiny variance such as 1e-16");
}

inline Gaussians distribution(const Arguments& arguments, const std::string& name, int size) {
  Gaussians given = arguments.mixture(name, size);
  const int found = given[0].covariance.rows;
  arguments.require(found == size, name,
                    "has " + std::to_string(found) + " coordinates but needs " + std::to_string(size));
  return given;
}

/// The parameter R.
inline Gaussians channel_noise(const Arguments& arguments, int channels) {
  Gaussians given = distribution(arguments, "R", channels);
  require_density(arguments, given);
  return given;
}

/// The covariance that white-noise acceleration gives a position, and the velocity that follows it, over dt.
inline void set_white_acceleration(Matrix& covariance, int position, double intensity, double dt) {
  const int velocity = position + 1;
  covariance(position, position) = intensity * dt * dt * dt / 3;
  covariance(position, velocity) = covariance(velocity, position) = intensity * dt * dt / 2;
  covariance(velocity, velocity) = intensity * dt;
}

}  // namespace filterbench
