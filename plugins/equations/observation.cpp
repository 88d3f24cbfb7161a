#include "observation.hpp"

#include "filterbench/negative_binomial.hpp"
#include "filterbench/term.hpp"
#include "formula_map.hpp"

namespace filterbench::equations {
namespace {

std::unique_ptr<const Map> map_of(const Worksheet& sheet, const std::string& parameter,
                                  const Expressions& outputs) {
  return std::make_unique<FormulaMap>(sheet.graph, outputs, sheet.texts(parameter), sheet.states.size(),
                                      sheet.controls.size());
}

std::vector<double> read_sizes(Worksheet& sheet) {
  constexpr double usual = 5, least = 1e-3, most = 1e9;
  std::vector<double> sizes(sheet.channels.size(), usual);
  if (sheet.arguments.has("size"))
    sizes = sheet.usual_values(sheet.read("size", sheet.channels, {sources()}));
  sheet.arguments.check(std::ranges::all_of(sizes, [](double size) { return size >= least && size <= most; }),
                        "size", "must be between 0.001 and 1e9; for more, use poisson");
  return sizes;
}

}  // namespace

Observation::Observation(Worksheet& sheet, const System& system)
    : map_(map_of(sheet, "observe", sheet.read("observe", sheet.channels, {of_step}))) {
  const Arguments& arguments = sheet.arguments;
  if (arguments.has("available")) {
    const Expressions available = sheet.read("available", sheet.channels, {of_step, Entrywise::refused, 1});
    available_ = map_of(sheet, "available", available);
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
      sensor_ = std::make_unique<NegativeBinomialSensor>(system, read_sizes(sheet));
    }
  } else if (arguments.has("scale")) {
    arguments.check(!arguments.has("R"), "scale", R"(stands in place of "R"; remove one)");
    read_scale(sheet, system, law);
  } else {
    arguments.require(law == "gaussian", "scale",
                      "is missing; " + law + " takes a scale for each channel in place of R");
    arguments.require(arguments.has("R"), "R", "is missing; give the covariance of the observation noise");
    take_noise(sheet, "R", read_noise(sheet, "R", sheet.channels));
  }
}

void Observation::read_scale(Worksheet& sheet, const System& system, const std::string& law) {
  Expressions scale = sheet.read("scale", sheet.channels, {of_step});
  if (law == "gaussian" && (read_by(scale) & sources(Source::state)) == 0) {
    for (Expression& entry : scale) entry = entry * entry;
    return take_noise(
        sheet, "scale",
        with_zero_mean({sheet.channels.size(), Entries::variances, scale, sheet.texts("scale")}));
  }
  using enum ScaledSensor::Family;
  scale_ = map_of(sheet, "scale", scale);
  sensor_ = std::make_unique<ScaledSensor>(system, *scale_,
                                           law == "gaussian"  ? gaussian
                                           : law == "laplace" ? laplace
                                                              : student_t,
                                           sheet.arguments.number("degrees_of_freedom"));
}

void Observation::take_noise(const Worksheet& sheet, const std::string& parameter, const NoiseTerms& terms) {
  noise_ = additive_noise(sheet, terms);
  bool has_density = noise_.map || is_definite(noise_.over(sheet.arguments.number("dt")));
  for (int c = 0; c < sheet.channels.size(); ++c)
    has_density = has_density && !is_zero(terms[0].covariance(c, c));
  sheet.arguments.require(
      has_density, parameter,
      parameter == "R" ? "must be positive definite; give an exact channel a tiny variance such as 1e-16"
                       : "must not be 0; give an exact channel a tiny scale such as 1e-8");
}

}  // namespace filterbench::equations
