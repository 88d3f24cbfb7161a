// Discrete time. Where "noises" enter "next" linearly they are additive noise, which has a density.
#include "dynamics.hpp"
#include "formula_map.hpp"
#include "inner_noise.hpp"

namespace filterbench::equations {
namespace {

/// Beyond this many states, noises are drawn one by one rather than through their covariance.
constexpr int most_correlated_states = 400;

NoisyFormulas read_noisy_formulas(FormulaReader& reader) {
  const Expressions next =
      reader.read("next", reader.states, {of_step | sources(Source::noise), Entrywise::required});
  const Expressions variances = reader.read_declared("noises", reader.noises, of_step);
  const Quotations& texts = reader.texts("noises");
  const std::vector<double> usual = reader.usual_values(variances);
  for (std::size_t j = 0; j < usual.size(); ++j) {
    if (usual[j] < 0)
      reader.arguments.require(false, texts[j].place(), "is a variance, and must not be negative");
  }
  return {next, variances, texts, reader.states.space(), reader.texts("next")};
}

}  // namespace

Dynamics read_next(FormulaReader& reader) {
  const Arguments& arguments = reader.arguments;
  for (const char* key : {"diffusion", "intensity", "substeps"})
    arguments.check(!arguments.has(key), key, R"(belongs with "drift", not with "next")");
  arguments.check(
      arguments.has("Q") || reader.noises.size() > 0, "Q",
      R"(is missing; give the covariance of the process noise, with zeros for none, or name "noises")");
  const NoisyFormulas formulas = read_noisy_formulas(reader);
  const int n = reader.states.size(), controls = reader.controls.size();
  Dynamics dynamics{std::make_unique<FormulaMap>(reader.graph, formulas.without_noise(formulas.next),
                                                 reader.texts("next"), n, controls)};

  const bool is_noisy = (read_by(formulas.next) & sources(Source::noise)) != 0;
  arguments.check(is_noisy || reader.noises.size() == 0 || arguments.has("Q"), "noises",
                  R"(are not used in "next"; add them there, or give "Q")");
  std::optional<FormulaCovariance> additive;
  if (is_noisy && n <= most_correlated_states && formulas.are_additive()) {
    additive = formulas.covariance().compact();
  } else if (is_noisy) {
    dynamics.disturbance = std::make_unique<InnerNoise>(formulas, controls);
  }
  dynamics.noise =
      additive_noise(reader,
                     arguments.has("Q") ? read_noise(reader, "Q", reader.states)
                                        : with_zero_mean(FormulaCovariance::zero(reader.graph, n)),
                     additive);
  return dynamics;
}

}  // namespace filterbench::equations
