#include "observation.hpp"

#include "formula_map.hpp"
#include "systems/systems.hpp"

namespace filterbench::equations {
namespace {

constexpr Sources of_observation = clock_sources | sources(Source::state, Source::known);

}  // namespace

Observation::Observation(const Arguments& arguments, Worksheet& sheet, const System& system) {
  const auto map_of = [&](const std::string& parameter, const Expressions& outputs) {
    return std::make_unique<FormulaMap>(sheet.graph, outputs, sheet.texts(parameter),
                                        system.description().states.size(), 0);
  };
  map_ = map_of("observe", sheet.read("observe", sheet.channels, {of_observation}));
  const std::string law = arguments.text("likelihood");
  if (law == "poisson") {
    arguments.check(!arguments.has("R") && !arguments.has("scale"), "likelihood",
                    R"(poisson takes no "R" or "scale"; remove it)");
    sensor_ = std::make_unique<PoissonSensor>(system);
  } else if (arguments.has("scale")) {
    arguments.check(!arguments.has("R"), "scale", R"(stands in place of "R"; remove one)");
    using enum ScaledSensor::Family;
    scale_ = map_of("scale", sheet.read("scale", sheet.channels, {of_observation}));
    sensor_ = std::make_unique<ScaledSensor>(system, *scale_,
                                             law == "gaussian"  ? gaussian
                                             : law == "laplace" ? laplace
                                                                : student_t,
                                             arguments.number("degrees_of_freedom"));
  } else {
    arguments.require(law == "gaussian", "scale",
                      "is missing; " + law + " takes a scale for each channel in place of R");
    arguments.require(arguments.has("R"), "R", "is missing; give the covariance of the observation noise");
    r_.emplace(sheet.graph, read_mixture(sheet, "R", sheet.channels, {sources(Source::interval)}));
    require_density(arguments, r_->over(system.description().dt));
  }
}

}  // namespace filterbench::equations
