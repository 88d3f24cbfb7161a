#include "support/estimators.hpp"

namespace filterbench::testing {
namespace {

double normal_density(double x, double variance) {
  return std::exp(-0.5 * x * x / variance) / std::sqrt(2 * pi * variance);
}

TEST_CASE("the grid resolves the ship's two modes with its defaults") {
  const Run run(case_named("grid-ship", R"({"episodes": 3, "filters": ["grid"], "measures": ["renyi2"]})"_j));
  CHECK(largest_gap(run.outcome("grid").measures[0].final, std::array{2.76, 3.02, 3.30}) < 0.05);
}

TEST_CASE("the grid resolves a thin ring") {
  // Far from the origin the range is a random walk, whose variance settles at 0.01 (sqrt(5) - 1) / 2.
  const Run run(case_named(
      "grid-range-only", R"({"episodes": 3, "filters": ["grid"], "measures": ["renyi2", "mse", "lost"]})"_j));
  const host::Outcome& outcome = run.outcome("grid");
  const double deviation = std::sqrt(0.005 * (std::sqrt(5) - 1));
  for (std::size_t e = 0; e < 3; ++e) {
    const host::Trace& trace = outcome.traces.at(e);
    const double radius = std::hypot(trace.sd.block()(0, 10), trace.sd.block()(1, 10));
    CHECK_NEAR(outcome.measures[0].final[e], std::log2(2 * pi * radius * 2 * std::sqrt(pi) * deviation),
               0.005);
    CHECK_NEAR(radius, std::hypot(trace.truth.block()(0, 10), trace.truth.block()(1, 10)), 4 * deviation);
  }
  CHECK(run.mean("grid", "lost", "time") == 0);
}

TEST_CASE("the grid finds a mode far narrower than a cell while another holds it wide") {
  // The observation 0 is met on the flat half, and at x = 3.3 within 1e-3.
  DrivenFilter grid(
      scalar_system(
          R"json({"observe": ["x < 0 ? 0.0035 + x^2/1e5 : (x - 3.3)*(1 + 1000*exp(-x^2))"], "R": 1e-6, "prior": 25})json"_j),
      "grid");
  double wide = 0;
  for (int i = 0; i < 40000; ++i) {
    const double x = -1e-3 * (i + 0.5);
    wide += 1e-3 * normal_density(x, 25) * normal_density(0.0035 + x * x / 1e5, 1e-6);
  }
  const double narrow = normal_density(3.3, 25) / (1 + 1000 * std::exp(-3.3 * 3.3));
  CHECK_NEAR(grid.update({0}), std::log(wide + narrow), 1e-3);
  CHECK_NEAR(grid.expectation([](double x) { return x > 1 ? 1 : 0; }), narrow / (wide + narrow), 1e-3);
  CHECK(grid.points().resolved);
}

TEST_CASE("it also finds the narrow term of a noise with outliers, and narrow terms of a prior") {
  for (const double y : {0.0, 1.234, -7.7}) {
    DrivenFilter grid(
        scalar_system(
            R"({"prior": 100, "R": {"weights": [0.9, 0.1], "means": [0, 0], "covariances": [1e-5, 100]}})"_j),
        "grid");
    CHECK_NEAR(grid.update({y}), std::log(0.9 * normal_density(y, 100 + 1e-5) + 0.1 * normal_density(y, 200)),
               1e-6);
  }
  DrivenFilter grid(
      scalar_system(R"({"prior": {"weights": [0.5, 0.5], "means": [0, 2], "covariances": [1, 1e-6]}})"_j),
      "grid");
  CHECK_NEAR(grid.update({1}), std::log(0.5 * normal_density(1, 2) + 0.5 * normal_density(1, 1 + 1e-6)),
             1e-6);
}

/// The largest error, relative to the peak, of the density that the grid predicts from a standard normal
/// prior.
double error_of_prediction(const std::string& formula, auto map, double noise) {
  DrivenFilter grid(scalar_system({{"next", {formula}}, {"Q", noise}}), "grid");
  grid.predict();
  const Points points = grid.points();
  CHECK(points.resolved);
  std::vector<std::array<double, 2>> masses;
  for (int k = -70000; k < 70000; ++k)
    masses.push_back({map(1e-4 * (k + 0.5)), 1e-4 * normal_density(1e-4 * (k + 0.5), 1)});
  double error = 0, peak = 0;
  for (int i = 0; i < points.x.columns; i += std::max(1, points.x.columns / 4000)) {
    if (abs(points.x(0, i)) > 3) continue;
    double exact = 0;
    for (const auto& [place, mass] : masses) {
      if (square(points.x(0, i) - place) < 60 * noise)
        exact += mass * normal_density(points.x(0, i) - place, noise);
    }
    error = std::max(error, abs(points.weights(0, i) / points.lattice.cell_volume() - exact));
    peak = std::max(peak, exact);
  }
  return error / peak;
}

TEST_CASE("a map that stretches cells leaves no ripples, and one with a pole does not coarsen the grid") {
  CHECK(error_of_prediction(
            "x/2 + 25*x/(1 + x^2)", [](double x) { return x / 2 + 25 * x / (1 + x * x); }, 1e-3) < 2e-3);
  CHECK(error_of_prediction("x + 0.01/x", [](double x) { return x + 0.01 / x; }, 0.01) < 2e-3);
}

TEST_CASE("the grid agrees with many particles on folding maps and beside a static parameter") {
  const Run run(R"json({"episodes": 2, "steps": 12, "measures": ["log-likelihood"],
      "filters": ["grid", {"type": "bootstrap", "particles": 400000, "jitter": 0}], "systems": ["growth-model",
      {"type": "equations", "label": "ikeda", "states": ["x", "y"], "define": {"a": "0.4 - 6/(1 + x^2 + y^2)"},
       "next": ["1 + 0.9*(x*cos(a) - y*sin(a))", "0.9*(x*sin(a) + y*cos(a))"], "observe": ["x"],
       "Q": [[0.001, 0], [0, 0.001]], "R": 0.1, "prior": [[0.1, 0], [0, 0.1]]},
      {"type": "equations", "label": "gain", "states": ["x", "a"], "next": ["a*sin(x)", "a"], "observe": ["x"],
       "Q": [[0.1, 0], [0, 0]], "R": 0.1, "prior": {"mean": [0, 1], "covariance": [[1, 0], [0, 0.25]]}}]})json"_j);
  for (std::size_t cell = 0; cell < run.outcomes.size(); cell += 2)
    CHECK(largest_gap(run.outcomes[cell].measures[0].final, run.outcomes[cell + 1].measures[0].final) < 0.06);
}

TEST_CASE("each episode refines its own grid, and one that cannot stays marked") {
  // Modes at +-sqrt(y) are 0.005 / sqrt(y) wide.
  const Json system = scalar_system(R"({"observe": ["x^2"], "R": 1e-4, "Q": 1, "prior": 25})"_j);
  DrivenFilter batch(system, "grid", 2), alone(system, "grid"),
      limited(system, R"({"type": "grid", "max_nodes": 1024})"_j, 2);
  batch.update({25, 0});
  alone.update({25});
  limited.update({25, 0});
  CHECK(batch.points(0).resolved);
  CHECK(batch.points(0).x.columns > 20000);
  CHECK(batch.points(1).x.columns == 512);
  CHECK(largest_gap(row_of(batch.points().weights, 0), row_of(alone.points().weights, 0)) == 0);
  CHECK(limited.points(0).x.columns <= 1024);
  limited.predict();
  CHECK(!limited.points(0).resolved);
  CHECK(limited.points(1).resolved);
  CHECK_CONTAINS(refusal(R"({"systems": ["ship"], "filters": [{"type": "grid", "max_nodes": 1000}]})"_j),
                 "is below the 4096 nodes");
}

TEST_CASE("a grid is marked when an observation lies beyond all that it covers") {
  DrivenFilter grid("linear-gaussian", "grid", 2);
  grid.update({5, 30});
  CHECK(grid.points(0).resolved);
  CHECK(!grid.points(1).resolved);
}

}  // namespace
}  // namespace filterbench::testing
