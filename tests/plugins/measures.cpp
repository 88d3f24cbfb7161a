#include <fmt/format.h>

#include <random>

#include "support/beliefs.hpp"
#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

using host::Kind;

/// A scalar mixture's density, summed over many turns if it has a period.
double density_at(const Gaussians& mixture, double x, double period) {
  double total = 0;
  for (const Gaussian& term : mixture) {
    for (int turn = period > 0 ? -30 : 0; turn <= (period > 0 ? 30 : 0); ++turn) {
      total += term.weight *
               std::exp(-0.5 * square(x + turn * period - term.mean[0]) / term.covariance(0, 0)) /
               std::sqrt(2 * pi * term.covariance(0, 0));
    }
  }
  return total;
}

/// H2 and Shannon's entropy by the midpoint rule.
std::array<double, 2> entropies_of(const Gaussians& mixture, double period) {
  constexpr int nodes = 4000;
  const double width = (period > 0 ? period : 40) / nodes;
  double squares = 0, shannon = 0;
  for (int i = -nodes / 2; i < nodes / 2; ++i) {
    const double p = density_at(mixture, i * width, period);
    squares += p * p * width;
    if (p > 0) shannon -= p * std::log2(p) * width;
  }
  return {-std::log2(squares), shannon};
}

TEST_CASE("a mixture's entropies and nll match direct integration, on the line and on the circle") {
  const std::vector<Gaussians> mixtures{
      {scalar_term(0.3, -3, 0.05), scalar_term(0.6, 3.1, 0.2), scalar_term(0.1, 2, 1)},
      {scalar_term(1, pi, pi * pi / 3)},
      {scalar_term(1, 0.3, 0.01), scalar_term(0, 2, 9)}};
  for (const Json& system : {plain_system(1), Json("circle-localization")}) {
    const Rig rig(system);
    const double period = rig.system->description().states.periods[0];
    for (const Gaussians& mixture : mixtures) {
      const HandMadeBelief made(mixture);
      const auto score = [&](const char* name) {
        return score_of(*rig.build<Measure>(Kind::measure, name), made.belief, {-0.4});
      };
      const auto exact = entropies_of(mixture, period);
      CHECK_NEAR(score("renyi2"), exact[0], 1e-10);
      CHECK_NEAR(score("shannon"), exact[1], 0.01);
      CHECK_NEAR(score("nll"), -std::log2(density_at(mixture, -0.4, period)), 1e-10);
    }
  }
}

TEST_CASE("a crowded mixture's entropies match the closed form and direct integration") {
  std::mt19937_64 engine(1);
  const auto within = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(engine);
  };
  Gaussians line, plane;
  for (int c = 0; c < 400; ++c) line.push_back(scalar_term(1.0 / 400, within(-3, 4), within(0.01, 0.05)));
  for (const Json& system : {plain_system(1), Json("circle-localization")}) {
    const Rig rig(system);
    const auto exact = entropies_of(line, rig.system->description().states.periods[0]);
    const HandMadeBelief made(line);
    CHECK_NEAR(score_of(*rig.build<Measure>(Kind::measure, "renyi2"), made.belief), exact[0], 1e-8);
    CHECK_NEAR(score_of(*rig.build<Measure>(Kind::measure, "shannon"), made.belief), exact[1], 1e-8);
  }

  for (int c = 0; c < 1000; ++c) {
    Matrix covariance = Matrix::diagonal({within(0.1, 0.15), within(0.1, 0.15)});
    covariance(0, 1) = covariance(1, 0) = within(0, 0.08);
    plane.push_back({1.0 / 1000, {within(100, 103), within(-2, 2)}, covariance});
  }
  double squares = 0;
  for (const Gaussian& a : plane) {
    for (const Gaussian& b : plane) {
      const auto sum = [&](int i, int j) { return a.covariance(i, j) + b.covariance(i, j); };
      const double x = a.mean[0] - b.mean[0], y = a.mean[1] - b.mean[1],
                   det = sum(0, 0) * sum(1, 1) - square(sum(0, 1));
      squares += a.weight * b.weight / (2 * pi * sqrt(det)) *
                 exp(-0.5 * (sum(1, 1) * x * x - 2 * sum(0, 1) * x * y + sum(0, 0) * y * y) / det);
    }
  }
  const double found =
      score_of(*Rig(plain_system(2)).build<Measure>(Kind::measure, "renyi2"), HandMadeBelief(plane).belief);
  CHECK_NEAR(found, -std::log2(squares), 1e-8);
}

TEST_CASE("the prior that covers the circle has the entropy of a uniform angle") {
  const Rig rig("circle-localization");
  const auto filter = rig.build<Filter>(Kind::filter, R"({"type": "gsf", "components": 24})"_j);
  filter->start(1, Random(0));
  CHECK_NEAR(score_of(*rig.build<Measure>(Kind::measure, "renyi2"), filter->belief()), 2.651494, 1e-6);
}

TEST_CASE("every measure of a correlated Gaussian has its closed form") {
  Matrix covariance(3, 3);
  covariance.values = {4, 2,  -2, 2, 5,
                       1, -2, 1,  11};  // determinant 144; the error below is at distance sqrt(3)
  const Gaussians gaussian{{1, {1, 1, 1}, covariance}};
  const Rig rig(plain_system(3));
  const HandMadeBelief exact(gaussian),
      sampled(gaussian, rig.system->description().states.periods, 100000, 1);
  const double half_volume = 0.5 * std::log2(std::pow(2 * pi, 3) * 144);
  const std::map<std::string, double> expected{{"renyi2", half_volume + 1.5},
                                               {"shannon", half_volume + 1.5 * bits_per_nat},
                                               {"nll", half_volume + 1.5 * bits_per_nat},
                                               {"covariance-trace", 20},
                                               {"mse", 22},
                                               {"spatial-rmse", std::sqrt(22.0 / 3)},
                                               {"error", std::sqrt(22.0)},
                                               {"nees", 1}};
  for (const auto& entry : expected) {
    CAPTURE(entry.first);
    const auto measure = rig.build<Measure>(Kind::measure, entry.first);
    CHECK_NEAR(score_of(*measure, exact.belief, {3, 4, 4}), entry.second, 1e-12);
    CHECK_NEAR(score_of(*measure, sampled.belief, {3, 4, 4}), entry.second, 0.015 * entry.second);
  }
  CHECK_NEAR(score_of(*rig.build<Measure>(Kind::measure, R"({"type": "mse", "states": ["x1"]})"_j),
                      exact.belief, {3, 4, 4}),
             4, 1e-12);
}

TEST_CASE("Renyi entropy of any order, for mixtures and grids") {
  const Json scenario = R"({"episodes": 1, "steps": 0, "filters": ["gsf", "grid"],
      "measures": [{"type": "renyi", "order": {"sweep": [0.5, 1, 2, 7]}}],
      "systems": [{"type": "linear-gaussian", "label": "Gaussian", "observed_at_start": false, "F": [[1, 0], [0, 1]], "prior": [[2, 1], [1, 5]]},
                  {"type": "linear-gaussian", "label": "overlapping", "observed_at_start": false,
                   "prior": {"weights": [0.3, 0.7], "means": [0, 2], "covariances": [1, 0.5]}}]})"_j;
  const Run run(scenario);
  const std::array orders{0.5, 1.0, 2.0, 7.0};
  for (std::size_t m = 0; m < orders.size(); ++m) {
    const auto score = [&](std::size_t cell) { return run.outcomes[cell].measures[m].final[0]; };
    const double exact =
        std::log2(2 * pi * 3) + (orders[m] == 1 ? bits_per_nat : std::log2(orders[m]) / (orders[m] - 1));
    CHECK_NEAR(score(0), exact, 1e-12);
    CHECK_NEAR(score(1), exact, 1e-4);
    CHECK_NEAR(score(2), score(3), 0.02);
  }
}

TEST_CASE("lost needs the truth to be far from every component that has any weight, in any units") {
  const Rig rig(plain_system(1));
  const auto lost = rig.build<Measure>(Kind::measure, "lost");
  for (const double unit : {1.0, 1e-6}) {
    const HandMadeBelief made({scalar_term(0.999, 0, unit * unit), scalar_term(0.001, 20 * unit, unit * unit),
                               scalar_term(1e-9, 40 * unit, unit * unit)});
    for (const auto& [truth, expected] : {std::pair{4.9, 0}, {5.1, 1}, {24.9, 0}, {40, 1}})
      CHECK(score_of(*lost, made.belief, {truth * unit}) == expected);
  }
  const Run run(
      R"({"systems": ["linear-gaussian"], "filters": ["ekf", "grid", "bootstrap"], "measures": ["lost"],
                    "data": {"observations": ["y"], "truth": {"x1": "x"}}})"_j,
      "y,x\n0,3.2\n0,4.5");  // at 4.5 and 5.8 deviations
  for (const host::Outcome& outcome : run.outcomes)
    CHECK(std::pair(outcome.measures[0].steps[0].mean, outcome.measures[0].steps[1].mean) ==
          std::pair(0.0, 1.0));
  CHECK(Run({{"episodes", 50},
             {"steps", 1},
             {"systems", {plain_system(60)}},
             {"filters", {"ekf"}},
             {"measures", {"lost"}}})
            .mean("ekf", "lost") == 0);
}

TEST_CASE("wasserstein has its closed forms on the line, on the circle and in slices") {
  const auto distance = [](const Json& system, const Belief& belief, const Belief& referee) {
    const Rig rig(system);
    Buffer out(1, 1);
    rig.build<Measure>(Kind::measure, "wasserstein")
        ->score({.belief = belief, .referee = referee}, out.block());
    return out.block()(0, 0);
  };
  const HandMadeBelief narrow({scalar_term(1, 0, 1)}), wide({scalar_term(1, 0, 9)}),
      sampled({scalar_term(1, 0.5, 1)}, std::array{Period()}, 100000, 1);
  CHECK_NEAR(distance(plain_system(1), narrow.belief, wide.belief), 2 * std::sqrt(2 / pi), 1e-4);
  CHECK_NEAR(distance(plain_system(1), sampled.belief, narrow.belief), 0.5, 0.01);
  const HandMadeBelief east({scalar_term(1, 3, 1e-4)}), west({scalar_term(1, -3, 1e-4)}),
      uniform({scalar_term(1, 1, 16)});
  CHECK_NEAR(distance("circle-localization", east.belief, west.belief), 2 * pi - 6, 1e-4);
  CHECK_NEAR(distance("circle-localization", uniform.belief, west.belief), pi / 2, 0.02);
  const HandMadeBelief here(white_noise({1, 2})), there({{1, {3, 4}, Matrix::diagonal({1, 4})}});
  CHECK_NEAR(distance(plain_system(2), here.belief, there.belief), 5 * 2 / pi, 0.02);
}

TEST_CASE("mode-rmse finds the highest point, also where components overlap") {
  const Rig rig(plain_system(1));
  const auto measure = rig.build<Measure>(Kind::measure, "mode-rmse");
  CHECK_NEAR(
      score_of(*measure, HandMadeBelief({scalar_term(0.7, -5, 4), scalar_term(0.3, 5, 0.1)}).belief, {4}), 1,
      1e-3);
  CHECK_NEAR(
      score_of(*measure, HandMadeBelief({scalar_term(0.5, -0.5, 1), scalar_term(0.5, 0.5, 1)}).belief, {2}),
      4, 8e-3);  // the host takes the root
}

TEST_CASE("moments of an angle wrap across the cut") {
  const Rig rig("circle-localization");
  const Gaussians split{scalar_term(0.5, pi - 0.1, 0.01), scalar_term(0.5, -pi + 0.1, 0.01)};
  const HandMadeBelief exact(split), sampled(split, rig.system->description().states.periods, 50000, 1);
  for (const Belief& belief : {exact.belief, sampled.belief}) {
    CHECK_NEAR(score_of(*rig.build<Measure>(Kind::measure, "covariance-trace"), belief), 0.02, 5e-4);
    CHECK_NEAR(score_of(*rig.build<Measure>(Kind::measure, "error"), belief, {-pi + 0.3}), 0.3, 2e-3);
  }
}

/// The mean error of both entropies from independent samples, in bits.
std::array<double, 2> bias_of(const Rig& rig, const Gaussians& mixture, std::array<double, 2> exact,
                              int particles) {
  const std::array measures{rig.build<Measure>(Kind::measure, "renyi2"),
                            rig.build<Measure>(Kind::measure, "shannon")};
  const int trials = 200000 / particles;
  std::array<double, 2> bias{};
  for (int trial = 0; trial < trials; ++trial) {
    const HandMadeBelief sampled(mixture, rig.system->description().states.periods, particles, trial);
    for (int m = 0; m < 2; ++m) bias[m] += (score_of(*measures[m], sampled.belief) - exact[m]) / trials;
  }
  return bias;
}

// docs/figures.md quotes the messages of this test.
TEST_CASE("the density estimate for particles has a small bias") {
  const auto check = [](const std::string& name, const Rig& rig, const Gaussians& mixture,
                        std::array<double, 2> exact) {
    for (const auto& [particles, allowed] : {std::pair{100, 0.2}, {1000, 0.1}, {10000, 0.02}}) {
      const auto bias = bias_of(rig, mixture, exact, particles);
      MESSAGE(fmt::format("{}, {} particles: renyi2 {:+.3f}, shannon {:+.3f}", name, particles, bias[0],
                          bias[1]));
      CHECK(std::max(abs(bias[0]), abs(bias[1])) < allowed);
    }
  };
  const Rig line(plain_system(1)), circle("circle-localization"), space(plain_system(5));
  const std::map<std::string, Gaussians> shapes{
      {"Gaussian", {scalar_term(1, 0, 1)}},
      {"bimodal", {scalar_term(0.5, -1, 0.2), scalar_term(0.5, 1, 0.2)}},
      {"two far, unequal modes", {scalar_term(0.95, -5, 0.002), scalar_term(0.05, 5, 0.002)}},
      {"heavy tails", {scalar_term(0.8, 0, 0.25), scalar_term(0.2, 0, 6)}},
      {"five modes",
       {scalar_term(0.15, -4, 0.25), scalar_term(0.25, -2, 0.36), scalar_term(0.2, 0, 0.16),
        scalar_term(0.25, 2, 0.49), scalar_term(0.15, 4, 0.25)}}};
  for (const auto& [name, mixture] : shapes) check(name, line, mixture, entropies_of(mixture, 0));
  check("uniform angle", circle, {scalar_term(1, 0, 100)}, {std::log2(2 * pi), std::log2(2 * pi)});
  check("Gaussian in 5 dimensions", space, white_noise({1, 10, 0.1, 1, 1}),
        {2.5 * std::log2(4 * pi), 2.5 * std::log2(2 * pi * std::numbers::e)});
}

TEST_CASE("control-cost sums the squared controls up to each step") {
  const Run run(
      R"({"episodes": 4000, "steps": 6, "systems": ["circle-localization", "bearing-only"], "filters": ["ekf"],
                    "controllers": ["random"], "measures": ["control-cost"]})"_j);
  CHECK_NEAR(run.mean("circle-localization", "control-cost"), 6 * 0.08 * 0.08 / 3,
             2e-4);                                                               // uniform on an interval
  CHECK_NEAR(run.mean("bearing-only", "control-cost"), 6 * 0.5 * 0.5 / 2, 0.01);  // uniform in a disc
  CHECK(run.outcomes[0].measures[0].steps[0].mean == 0);
}

}  // namespace
}  // namespace filterbench::testing
