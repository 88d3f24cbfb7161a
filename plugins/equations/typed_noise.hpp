// Additive noise from typed formulas.
#pragma once

#include <functional>

#include "formula_covariance.hpp"
#include "typed_mixture.hpp"

namespace filterbench::equations {

/// What a step's transition, observation and their noises may read.
inline constexpr Sources of_step = clock_sources | sources(Source::state, Source::control, Source::known);

/// As `System` gives it: a mixture that depends on the interval alone, and a covariance that depends on more.
struct AdditiveNoise {
  std::function<Gaussians(double dt)> over;
  std::unique_ptr<const Map> map{};  ///< that of `covariance`
  CovarianceMap covariance{};

  static AdditiveNoise constant(Gaussians mixture) {
    return {[mixture = std::move(mixture)](double /*dt*/) { return mixture; }};
  }
};

struct NoiseTerm {
  Expression weight;
  Expressions mean;
  FormulaCovariance covariance;
};

/// A mixture whose weights and means depend on the interval alone, and whose covariances do too or are all
/// one.
using NoiseTerms = std::vector<NoiseTerm>;

NoiseTerms read_noise(FormulaReader& reader, const std::string& parameter, const Coordinates& coordinates,
                      Sources allowed = of_step);
NoiseTerms with_zero_mean(FormulaCovariance covariance);

/// The sum of a mixture and, if there is one, an independent Gaussian.
AdditiveNoise additive_noise(const FormulaReader& reader, NoiseTerms terms,
                             const std::optional<FormulaCovariance>& more = {});

}  // namespace filterbench::equations
