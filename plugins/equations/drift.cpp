// Continuous time. The noise is additive where that is exact, and otherwise enters along the path.
#include "diffusion.hpp"
#include "dynamics.hpp"
#include "filterbench/runge_kutta.hpp"
#include "formula_map.hpp"
#include "linear_drift.hpp"
#include "rotations.hpp"
#include "substeps.hpp"

namespace filterbench::equations {
namespace {

constexpr Sources of_rate = of_step & ~sources(Source::interval);

/// The exact solutions are dense matrices.
constexpr int most_exact_states = 400;
/// Simpson's rule errs by 4% in the variance at the end of a chain of three integrators, and by a 16th of
/// that with two panels. No chain needs more than this many.
constexpr int deepest_chain = 4;

/// G G'.
FormulaCovariance read_intensity(FormulaReader& reader) {
  const int n = reader.states.size();
  if (reader.arguments.has("Q")) return FormulaCovariance::zero(reader.graph, n);
  if (reader.arguments.has("diffusion")) {
    Expressions variances = reader.read("diffusion", reader.states, {of_rate, Entrywise::refused, 0});
    for (Expression& entry : variances) entry = entry * entry;
    return {n, Entries::variances, variances, reader.texts("diffusion")};
  }
  const NoiseTerms terms = read_noise(reader, "intensity", reader.states, of_rate);
  reader.arguments.require(terms.size() == 1 && std::ranges::all_of(terms[0].mean, is_zero), "intensity",
                           "must be a covariance matrix");
  return terms[0].covariance.compact();
}

/// Paths take a negative or undefined variance for 0, which must not hide a formula that is wrong from the
/// start.
void check_at_prior(FormulaReader& reader, const FormulaCovariance& intensity, const Gaussian& prior) {
  Graph& graph = reader.graph;
  Expressions mean;
  for (const double entry : prior.mean) mean.push_back(graph.constant(entry));
  const Expressions values =
      graph.substitute(intensity.values, graph.inputs(Source::state, intensity.rows), mean);
  for (int i = 0; i < intensity.rows; ++i) {
    const int place = intensity.place(i, i);
    if (!(values[place].constant().value_or(0) >= 0))
      return reader.arguments.check(false, intensity.texts[place].place(),
                                    "makes a variance that is negative or undefined at the prior's mean");
  }
}

/// The states that the noise reaches, and through how many others at most.
struct Reach {
  Expressions states;
  int depth = 0;

  /// It stops once that is `deepest`.
  Reach(Graph& graph, const Expressions& drift, const FormulaCovariance& intensity, int deepest) {
    std::vector<bool> is_reached(drift.size());
    const auto add_where = [&](auto condition) {
      const std::size_t before = states.size();
      for (int i = 0; i < std::ssize(drift); ++i) {
        if (is_reached[i] || !condition(i)) continue;
        is_reached[i] = true;
        states.push_back(graph.input(Source::state, i));
      }
      return states.size() > before;
    };
    add_where([&](int i) { return !is_zero(intensity(i, i)); });
    for (; depth < deepest; ++depth) {
      const std::vector<Degree> degrees = degrees_in(graph, drift, states);
      if (!add_where([&](int i) { return degrees[i] != Degree::constant; })) break;
    }
  }
};

/// The drift's slopes along these states, in an n x n matrix that is otherwise 0, if it is affine in them.
std::optional<Expressions> slopes_along(Graph& graph, const Expressions& drift, const Expressions& states) {
  if (drift.size() > most_exact_states || !is_affine_in(graph, drift, states)) return std::nullopt;
  Expressions slopes(drift.size() * drift.size(), graph.constant(0));
  for (const Expression& state : states) {
    const Expressions column = graph.derivatives(drift, state);
    for (std::size_t i = 0; i < drift.size(); ++i)
      slopes[i * drift.size() + graph[state.id].operands[1]] = column[i];
  }
  return slopes;
}

/// An entry of the intensity that is not constant counts as 0.
std::shared_ptr<const LinearDrift> linear_drift(const Expressions& slopes,
                                                const FormulaCovariance& intensity) {
  const int n = intensity.rows;
  Matrix a(n, n), noise(n, n);
  for (int entry = 0; entry < n * n; ++entry) {
    a.values[entry] = *slopes[entry].constant();
    noise.values[entry] = intensity(entry / n, entry % n).constant().value_or(0);
  }
  return std::make_shared<LinearDrift>(a, noise);
}

std::unique_ptr<const Map> fixed_substeps(FormulaReader& reader, const Space& space, const Expressions& drift,
                                          double length) {
  Graph& graph = reader.graph;
  Expressions x = graph.inputs(Source::state, space.size()), variables = x;
  variables.push_back(graph.input(Source::time));
  runge_kutta(Size<dynamic>{space.size()}, x, variables.back(), graph.input(Source::interval), 1,
              [&](Expression time, const auto& state, auto& rate) {
                Expressions point(state.begin(), state.end());
                point.push_back(time);
                std::ranges::copy(graph.substitute(drift, variables, point), rate.begin());
              });
  return std::make_unique<Substeps>(
      std::make_unique<FormulaMap>(graph, shortened(space, x), reader.texts("drift"), space.size(),
                                   reader.controls.size()),
      length);
}

std::unique_ptr<const Map> linear_flow(FormulaReader& reader, const Expressions& drift,
                                       std::shared_ptr<const LinearDrift> linear, double dt) {
  Graph& graph = reader.graph;
  const int n = reader.states.size();
  const Expressions forcing =
      graph.substitute(drift, graph.inputs(Source::state, n), Expressions(n, graph.constant(0)));
  return std::make_unique<LinearFlow>(
      std::move(linear),
      std::make_unique<FormulaMap>(graph, forcing, reader.texts("drift"), n, reader.controls.size()),
      !std::ranges::all_of(forcing, is_zero), dt);
}

/// dx = A x dt + G dW, whose noise gathers the same covariance wherever x starts.
std::shared_ptr<const Sde> linear_sde(FormulaReader& reader, const Description& system,
                                      const Expressions& slopes, const FormulaCovariance& intensity,
                                      std::optional<double> substep) {
  const int n = intensity.rows;
  const Expressions x = reader.graph.inputs(Source::state, n);
  Expressions drift(n, reader.graph.constant(0));
  for (int entry = 0; entry < n * n; ++entry)
    drift[entry / n] = drift[entry / n] + slopes[entry] * x[entry % n];
  return std::make_shared<Sde>(reader.graph, drift, reader.texts("drift"), intensity, system, substep);
}

}  // namespace

Dynamics read_drift(FormulaReader& reader, const Description& system) {
  const Arguments& arguments = reader.arguments;
  Graph& graph = reader.graph;
  const int n = system.states.size();
  arguments.check(!arguments.has("noises"), "noises",
                  R"(belong with "next"; beside "drift", give "diffusion" or "intensity")");
  const Expressions drift = coordinate_rates(system.states, reader.read("drift", reader.states, {of_rate}));
  const auto is_given = [&](const char* key) { return arguments.has(key); };
  arguments.require(std::ranges::count_if(std::array{"Q", "diffusion", "intensity"}, is_given) == 1, "",
                    R"(needs one of "diffusion", "intensity" and "Q" beside "drift"; zeros mean no noise)");
  const FormulaCovariance intensity = read_intensity(reader);
  check_at_prior(reader, intensity, system.prior[0]);
  arguments.stop_at_faults();
  std::optional<double> substep = arguments.given("substeps");
  if (substep) substep = system.dt / *substep;
  const auto sde =
      std::make_shared<const Sde>(graph, drift, reader.texts("drift"), intensity, system, substep);

  std::shared_ptr<const LinearDrift> linear;
  if (const auto slopes = slopes_along(graph, drift, graph.inputs(Source::state, n));
      slopes && read_by(*slopes) == 0 && !system.states.is_curved())
    linear = linear_drift(*slopes, intensity);
  const bool is_exact = linear && (read_by(drift) & sources(Source::time)) == 0;
  Dynamics dynamics{substep    ? fixed_substeps(reader, system.states, drift, *substep)
                    : is_exact ? linear_flow(reader, drift, linear, system.dt)
                               : std::make_unique<Flow>(sde)};

  dynamics.noise = arguments.has("Q") ? additive_noise(reader, read_noise(reader, "Q", reader.states))
                                      : AdditiveNoise::constant(zero_mean(Covariance::scalar(n, 0)));
  if (intensity.is_zero()) return dynamics;

  // The noise is Gaussian if what it meets on its way does not depend on the state.
  const Reach reach(graph, drift, intensity, n <= most_exact_states ? n : deepest_chain);
  const auto slopes = slopes_along(graph, drift, reach.states);
  const Sources met =
      slopes && !system.states.is_curved() ? read_by(*slopes) | read_by(intensity.values) : of_rate;
  if (met == 0) {
    if (!linear) linear = linear_drift(*slopes, intensity);
    dynamics.noise.over = [linear](double dt) { return zero_mean(linear->covariance(dt)); };
  } else if ((met & sources(Source::state)) == 0) {
    dynamics.noise.map =
        std::make_unique<PathCovariance>(linear_sde(reader, system, *slopes, intensity, substep), false);
    dynamics.noise.covariance = {dynamics.noise.map.get(), Entries::all, false};
  } else {
    dynamics.disturbance =
        std::make_unique<Diffusion>(sde, *dynamics.transition, std::min(reach.depth, deepest_chain));
  }
  return dynamics;
}

}  // namespace filterbench::equations
