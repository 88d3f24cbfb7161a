#include "dynamics.hpp"

#include "filterbench/noise.hpp"
#include "filterbench/runge_kutta.hpp"
#include "formula_map.hpp"
#include "rotations.hpp"
#include "substeps.hpp"

namespace filterbench::equations {
namespace {

constexpr Sources of_transition = clock_sources | sources(Source::state, Source::control, Source::known);
constexpr Sources of_noise = sources(Source::interval);

}  // namespace

Dynamics::Dynamics(const Arguments& arguments, Worksheet& sheet, const Description& system)
    : states_(system.states.size()), controls_(system.controls.size()) {
  arguments.has("drift") ? read_drift(arguments, sheet, system.dt) : read_next(arguments, sheet);
  if (arguments.has("Q")) q_.emplace(sheet.graph, read_mixture(sheet, "Q", sheet.states, {of_noise}));
}

Gaussians Dynamics::noise(double dt) const {
  return diffusion_ ? zero_mean(diffusion_->covariance(dt)) : q_->over(dt);
}

void Dynamics::read_next(const Arguments& arguments, Worksheet& sheet) {
  for (const char* key : {"diffusion", "intensity", "substeps"})
    arguments.check(!arguments.has(key), key, R"(belongs with "drift", not with "next")");
  arguments.check(arguments.has("Q"), "Q",
                  "is missing; give the covariance of the process noise, with zeros for none");
  const Expressions next = sheet.read("next", sheet.states, {of_transition, Entrywise::required});
  transition_ = std::make_unique<FormulaMap>(sheet.graph, next, sheet.texts("next"), states_, controls_);
}

void Dynamics::read_drift(const Arguments& arguments, Worksheet& sheet, double dt) {
  Graph& graph = sheet.graph;
  const Space space = sheet.states.space();
  const Expressions drift =
      coordinate_rates(space, sheet.read("drift", sheet.states, {of_transition & ~of_noise}));
  Expressions x = graph.inputs(Source::state, states_), variables = x;
  variables.push_back(graph.input(Source::time));
  runge_kutta(Size<dynamic>{states_}, x, variables.back(), graph.input(Source::interval), 1,
              [&](Expression time, const auto& state, auto& rate) {
                Expressions point(state.begin(), state.end());
                point.push_back(time);
                std::ranges::copy(graph.substitute(drift, variables, point), rate.begin());
              });
  transition_ = std::make_unique<Substeps>(
      std::make_unique<FormulaMap>(graph, shortened(space, x), sheet.texts("drift"), states_, controls_),
      dt / arguments.given("substeps").value_or(1));

  const int noises = static_cast<int>(std::ranges::count_if(
      std::array{"Q", "diffusion", "intensity"}, [&](const char* key) { return arguments.has(key); }));
  arguments.require(noises == 1, "",
                    R"(needs one of "diffusion", "intensity" and "Q" beside "drift"; zeros mean no noise)");
  arguments.require(arguments.has("Q") || !space.is_curved(), "Q",
                    R"(is missing; rotations take no "diffusion" or "intensity")");
  if (!arguments.has("Q")) diffusion_.emplace(linear_part(graph, drift), intensity(arguments, sheet));
}

/// The entries of the drift's Jacobian that never change.
Matrix Dynamics::linear_part(Graph& graph, const Expressions& drift) const {
  Matrix slopes(states_, states_);
  std::ranges::transform(jacobian_of(graph, drift, states_), slopes.values.begin(),
                         [](Expression slope) { return slope.constant().value_or(0); });
  return slopes;
}

Matrix Dynamics::intensity(const Arguments& arguments, Worksheet& sheet) const {
  if (arguments.has("intensity")) {
    const Gaussians given = read_mixture(sheet, "intensity", sheet.states, {sources()}).usual;
    arguments.require(given.size() == 1 && given[0].mean == std::vector<double>(states_), "intensity",
                      "must be a covariance matrix");
    return given[0].covariance.dense();
  }
  std::vector<double> variances;
  for (const Expression& deviation : sheet.read("diffusion", sheet.states, {sources()}))
    variances.push_back(square(*deviation.constant()));
  return Matrix::diagonal(variances);
}

}  // namespace filterbench::equations
