// Beliefs about one episode, made by hand.
#pragma once

#include "filterbench/belief/mixture_fit.hpp"
#include "filterbench/noise.hpp"
#include "rig.hpp"

namespace filterbench::testing {

struct HandMadeBelief {
  Buffer storage, weights;
  std::vector<Points> points;
  DensityEstimate density;
  Belief belief;

  explicit HandMadeBelief(const Gaussians& mixture) {
    const auto terms = terms_of(mixture);
    const int n = mixture[0].covariance.rows;
    belief = {Form::mixture, 1, Mixture::in(storage, n, static_cast<int>(terms.size()), max_lanes)};
    for (int c = 0; c < std::ssize(terms); ++c) set_component(belief.mixture.component(c), terms[c]);
  }

  /// Independent samples of a mixture.
  HandMadeBelief(const Gaussians& mixture, Periods periods, int particles, int seed)
      : storage(mixture[0].covariance.rows, particles), weights(1, particles) {
    Random random = Random(seed).of_episode(0);
    Sampler().add(terms_of(mixture), random, storage.block());
    fill(weights.block(), 1.0 / particles);
    points = {{storage.block(), weights.block()}};
    belief = density.attach({Form::particles, 1, {}, points}, periods);
  }
};

inline double score_of(Measure& measure, const Belief& belief, const std::vector<double>& truth = {0}) {
  Buffer state(static_cast<int>(truth.size()), 1), out(1, 1);
  for (int i = 0; i < std::ssize(truth); ++i) fill(state.block().row_range(i, 1), truth[i]);
  measure.score({belief, state.block()}, out.block());
  return out.block()(0, 0);
}

inline Gaussian scalar_term(double weight, double mean, double variance) {
  return {weight, {mean}, Matrix::diagonal({variance})};
}

/// A linear system with `n` independent states.
inline Json plain_system(int n) {
  Json f = Json::array();
  for (int i = 0; i < n; ++i) f.emplace_back(std::vector<double>(n))[i] = 1;
  return {{"type", "linear-gaussian"}, {"F", f}};
}

}  // namespace filterbench::testing
