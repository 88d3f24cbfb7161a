// The two kernel methods. Hyperparameters that are left out follow the particles' number and spread.
#pragma once

#include <optional>

#include "gains/affine.hpp"

namespace filterbench {

struct DiffusionMapOptions {
  std::optional<double> epsilon{};
  double shift = 1e-9;
};

std::unique_ptr<GainFunction> solve_diffusion_map(ConstBlock particles, ConstBlock forcing,
                                                  DiffusionMapOptions options);

struct RkhsOptions {
  enum class Variant : std::uint8_t { full, subspace, optimal_mean };
  std::optional<double> epsilon{}, lambda{};
  Variant variant = Variant::full;
  Trend trend = Trend::none;
};

std::unique_ptr<GainFunction> solve_rkhs(ConstBlock particles, ConstBlock forcing, RkhsOptions options);

}  // namespace filterbench
