#include "observation.hpp"

#include "filterbench/negative_binomial.hpp"
#include "filterbench/term.hpp"
#include "formula_map.hpp"

namespace filterbench::equations {
namespace {

std::unique_ptr<const Map> map_of(const FormulaReader& reader, const std::string& parameter,
                                  const Expressions& outputs) {
  return std::make_unique<FormulaMap>(reader.graph, outputs, reader.texts(parameter), reader.states.size(),
                                      reader.controls.size());
}

std::vector<double> read_sizes(FormulaReader& reader) {
  constexpr double usual = 5, least = 1e-3, most = 1e9;
  std::vector<double> sizes(reader.channels.size(), usual);
  if (reader.arguments.has("size"))
    sizes = reader.usual_values(reader.read("size", reader.channels, {sources()}));
  reader.arguments.check(
      std::ranges::all_of(sizes, [](double size) { return size >= least && size <= most; }), "size",
      "must be between 0.001 and 1e9; for more, use poisson");
  return sizes;
}

}  // namespace

Observation::Observation(FormulaReader& reader, const System& system)
    : map_(map_of(reader, "observe", reader.read("observe", reader.channels, {of_step}))) {
  const Arguments& arguments = reader.arguments;
  if (arguments.has("available")) {
    const Expressions available = reader.read("available", reader.channels, {of_step, Entrywise::refused, 1});
    available_ = map_of(reader, "available", available);
    differs_by_episode_ = (read_by(available) & sources(Source::state, Source::control)) != 0;
  }

  const std::string law = arguments.text("likelihood");
  arguments.check(law == "negative-binomial" || !arguments.has("size"), "size",
                  R"(belongs with "likelihood": "negative-binomial")");
  if (law == "poisson" || law == "negative-binomial") {
    arguments.check(!arguments.has("R") && !arguments.has("scale"), "likelihood",
                    law + R"( takes no "R" or "scale"; remove it)");
    if (law == "poisson") {
      sensor_ = std::make_unique<PoissonSensor>(system);
    } else {
      sensor_ = std::make_unique<NegativeBinomialSensor>(system, read_sizes(reader));
    }
  } else if (arguments.has("scale")) {
    arguments.check(!arguments.has("R"), "scale", R"(stands in place of "R"; remove one)");
    read_scale(reader, system, law);
  } else {
    arguments.require(law == "gaussian", "scale",
                      "is missing; " + law + " takes a scale for each channel in place of R");
    arguments.require(arguments.has("R"), "R", "is missing; give the covariance of the observation noise");
    take_noise(reader, "R", read_noise(reader, "R", reader.channels));
  }
}

void Observation::read_scale(FormulaReader& reader, const System& system, const std::string& law) {
  Expressions scale = reader.read("scale", reader.channels, {of_step});
  if (law == "gaussian" && (read_by(scale) & sources(Source::state)) == 0) {
    for (Expression& entry : scale) entry = entry * entry;
    return take_noise(
        reader, "scale",
        with_zero_mean({reader.channels.size(), Entries::variances, scale, reader.texts("scale")}));
  }
  using enum ScaledSensor::Family;
  scale_ = map_of(reader, "scale", scale);
  sensor_ = std::make_unique<ScaledSensor>(system, *scale_,
                                           law == "gaussian"  ? gaussian
                                           : law == "laplace" ? laplace
                                                              : student_t,
                                           reader.arguments.number("degrees_of_freedom"));
}

void Observation::take_noise(const FormulaReader& reader, const std::string& parameter,
                             const NoiseTerms& terms) {
  noise_ = additive_noise(reader, terms);
  bool has_density = noise_.map || is_definite(noise_.over(reader.arguments.number("dt")));
  for (int c = 0; c < reader.channels.size(); ++c)
    has_density = has_density && !is_zero(terms[0].covariance(c, c));
  reader.arguments.require(
      has_density, parameter,
      parameter == "R" ? "must be positive definite; give an exact channel a tiny variance such as 1e-16"
                       : "must not be 0; give an exact channel a tiny scale such as 1e-8");
}

}  // namespace filterbench::equations
