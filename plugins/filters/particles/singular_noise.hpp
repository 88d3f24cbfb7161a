#pragma once

#include "filterbench/noise.hpp"

namespace filterbench {

/// Whether the process noise leaves some direction untouched, but for the rounding of its entries. One that
/// varies is tried at a draw from the prior, under inputs of which none is 0.
inline bool has_singular_noise(const System& whole) {
  const Description& system = whole.description();
  Buffer x(system.states.size(), 1), controls(system.controls.size(), 1),
      known(static_cast<int>(system.known.size()), 1);
  Random random(0);
  Sampler().draw_prior(system, random, x.block());
  random.uniform(controls.block());
  random.uniform(known.block());
  Noise noise(whole, Noise::linearised_process, Noise::collapsed);
  const Term term = noise.terms_at({1, system.dt, system.dt, controls.block(), known.block()}, x.block(),
                                   noise.all_coordinates())[0];
  return std::ranges::any_of(noise.all_coordinates(), [&](int i) {
    double variance = term.pivots[i];
    for (int j = 0; j < i && !term.is_diagonal(); ++j) variance += square(term.ratio(i, j)) * term.pivots[j];
    return term.pivots[i] <= 1e-6 * variance;
  });
}

}  // namespace filterbench
