#include "support/beliefs.hpp"
#include "support/cases.hpp"
#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

/// E d(X, truth) - E d(X, X') / 2 by the midpoint rule, for the distance d on the line or round a circle.
double crps_by_quadrature(const Gaussians& mixture, double truth, Period period) {
  constexpr int nodes = 3000;
  constexpr double reach = 15, spacing = 2 * reach / nodes;
  std::vector<double> mass(nodes);
  const auto place = [&](int i) { return truth - reach + (i + 0.5) * spacing; };
  for (int i = 0; i < nodes; ++i) {
    for (const Gaussian& term : mixture) {
      const double variance = term.covariance(0, 0);
      mass[i] += term.weight * spacing * std::exp(-0.5 * square(place(i) - term.mean[0]) / variance) /
                 std::sqrt(2 * pi * variance);
    }
  }
  double total = 0;
  for (int i = 0; i < nodes; ++i) {
    total += mass[i] * abs(wrap(place(i) - truth, period));
    for (int j = 0; j < i; ++j) total -= mass[i] * mass[j] * abs(wrap(place(i) - place(j), period));
  }
  return total;
}

TEST_CASE("crps matches quadrature for mixtures and particles, on the line and on the circle") {
  const Gaussians mixture{scalar_term(0.5, -2.8, 0.04), scalar_term(0.3, 2.9, 0.2), scalar_term(0.2, 0, 3)};
  for (const Json& system : {plain_system(1), Json("circle-localization")}) {
    const Rig rig(system);
    const Periods periods = rig.system->description().states.periods;
    const auto crps = rig.build<Measure>(host::Kind::measure, "crps");
    const double exact = crps_by_quadrature(mixture, 1.5, periods[0]);
    CHECK_NEAR(score_of(*crps, HandMadeBelief(mixture).belief, {1.5}), exact, 1e-4);
    CHECK_NEAR(score_of(*crps, HandMadeBelief(mixture, periods, 100000, 1).belief, {1.5}), exact, 0.01);
  }
}

TEST_CASE(
    "every measure of one state of a correlated Gaussian has its closed form, for every form of belief") {
  for (const auto& [state, variance] : {std::pair{"x1", 4.0}, {"x2", 9.0}}) {
    Json scenario =
        R"({"systems": [{"type": "linear-gaussian", "F": [[1, 0], [0, 1]], "R": [[1e14, 0], [0, 1e14]], "prior": [[4, -5.9], [-5.9, 9]]}],
        "filters": ["ekf", "grid", {"type": "bootstrap", "particles": 20000}], "referee": {"type": "ekf", "model": {"prior": [[1, 0], [0, 1]]}},
        "data": {"observations": ["p", "q"], "truth": {"x1": "x", "x2": "x"}}})"_j;
    const double sd = std::sqrt(variance), z = 1 / sd, half_volume = 0.5 * std::log2(2 * pi * variance);
    const std::map<std::string, double> expected{
        {"renyi2", half_volume + 0.5},
        {"shannon", half_volume + 0.5 * bits_per_nat},
        {"nll", half_volume + 0.5 * z * z * bits_per_nat},
        {"covariance-trace", variance},
        {"nees", z * z},
        {"lost", 0},
        {"mode-rmse", 1},
        {"wasserstein", (sd - 1) * std::sqrt(2 / pi)},
        {"crps", sd * (z * std::erf(z / std::sqrt(2)) + std::sqrt(2 / pi) * std::exp(-z * z / 2) -
                       1 / std::sqrt(pi))}};
    for (const auto& entry : expected)
      scenario["measures"].push_back({{"type", entry.first}, {"states", {state}}});
    const Run run(scenario, "p,q,x\n0,0,1\n");
    for (const auto& entry : expected) {
      INFO(std::string(state), " ", entry.first);
      CHECK_NEAR(run.mean("ekf", entry.first), entry.second, entry.first == "wasserstein" ? 1e-3 : 1e-9);
      CHECK_NEAR(run.mean("grid", entry.first), entry.second, entry.first == "mode-rmse" ? 0.4 : 0.02);
      CHECK_NEAR(run.mean("bootstrap", entry.first), entry.second, 0.02 * std::max(1.0, entry.second));
    }
  }
}

TEST_CASE("an entropy of some states brings nll of the same") {
  const Run run(
      R"({"episodes": 2000, "steps": 5, "systems": ["coordinated-turn"], "filters": ["ckf"], "measures": [{"type": "shannon", "states": ["y", "x"]}]})"_j);
  CHECK_NEAR(run.mean("ckf", "nll[y,x]"), run.mean("ckf", "shannon"), 0.15);
}

TEST_CASE("the Shannon entropy of overlapping components is right in many dimensions") {
  const Run run(case_named("shannon-mixture"));
  CHECK_NEAR(run.mean("scale4", "shannon"), 9.310, 0.03);
  CHECK_NEAR(run.mean("scale6", "shannon"), 13.905, 0.03);
  // Components that differ in one state have its entropy, and that of standard normals in the rest.
  const Gaussians line{scalar_term(0.5, -1, 1), scalar_term(0.3, 1.5, 0.3), scalar_term(0.2, 0, 6)};
  const auto entropy = [](const Gaussians& mixture) {
    const Rig rig(plain_system(mixture[0].covariance.rows));
    return score_of(*rig.build<Measure>(host::Kind::measure, "shannon"), HandMadeBelief(mixture).belief);
  };
  for (const int n : {2, 3, 5, 10}) {
    for (const int state : {0, n - 1}) {
      Gaussians wide;
      for (const Gaussian& term : line) {
        wide.push_back({term.weight, std::vector<double>(n), Matrix::diagonal(std::vector(n, 1.0))});
        wide.back().mean[state] = term.mean[0];
        wide.back().covariance(state, state) = term.covariance(0, 0);
      }
      CHECK_NEAR(entropy(wide), entropy(line) + (n - 1) * 0.5 * (log_two_pi + 1) * bits_per_nat, 0.03);
    }
  }
}

}  // namespace
}  // namespace filterbench::testing
