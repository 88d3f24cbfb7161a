// `fpf` without a gain, against closed forms, the grid and its rivals.
#include "support/cases.hpp"
#include "support/checks.hpp"
#include "support/estimators.hpp"

namespace filterbench::testing {
namespace {

TEST_CASE("with one state, ten particles give the Kalman filter's likelihood and mean") {
  for (const double noise : {0.0, 1e-3, 2.0}) {
    CAPTURE(noise);
    DrivenFilter filter(scalar_system({{"Q", noise}}), R"({"type": "fpf", "particles": 10})"_j);
    double mean = 0, variance = 1;
    for (const double y : {0.5, -1.0, 12.0, 3.0, 2.0}) {  // one is far out in the tail
      CHECK_NEAR(filter.update({y}),
                 -0.5 * (square(y - mean) / (variance + 1) + std::log(2 * pi * (variance + 1))),
                 y > 10 ? 1 : 0.05);
      mean += variance / (variance + 1) * (y - mean);
      variance = variance / (variance + 1);
      CHECK_NEAR(filter.expectation([](double x) { return x; }), mean, 0.1 * std::sqrt(variance));
      filter.predict();
      variance += noise;
    }
  }
}

TEST_CASE("with one state, the distance to the grid is under a fifth of the bootstrap filter's") {
  Json scenario =
      R"({"episodes": 4, "steps": 15, "measures": ["wasserstein"], "referee": {"type": "grid", "points": 512},
      "filters": [{"type": "fpf", "particles": 100}, {"type": "bootstrap", "particles": 100}]})"_j;
  for (const Json& system : R"json(["growth-model", "stochastic-volatility", "bimodal-parameter",
      {"type": "equations", "states": ["x"], "drift": ["x - x^3"], "diffusion": [0.7], "dt": 0.25, "observe": ["x^2"],
       "R": 0.3, "prior": {"mean": [0.5], "covariance": [[0.01]]}},
      {"type": "equations", "states": ["x"], "noises": {"w": 0.1}, "next": ["0.8*x + w*(2 + sin(x))"], "observe": ["exp(x)"],
       "likelihood": "poisson", "prior": 1}])json"_j) {
    CAPTURE(system.dump());
    scenario["systems"] = {system};
    const Run run(scenario);
    CHECK(run.mean("fpf", "wasserstein", "time") < run.mean("bootstrap", "wasserstein", "time") / 5);
  }
}

TEST_CASE("a small mode keeps its mass through observations that cannot tell the modes apart") {
  for (const double noise : {0.0, 1e-3}) {
    DrivenFilter filter(
        scalar_system(
            {{"observe", {"x^2"}},
             {"Q", noise},
             {"prior", R"({"weights": [0.1, 0.9], "means": [-3, 3], "covariances": [0.1, 0.1]})"_j}}),
        "fpf");
    for (int k = 0; k < 200; ++k) filter.update({k % 2 == 0 ? 8.0 : 10.0}), filter.predict();
    CHECK_NEAR(filter.expectation([](double x) { return x < 0 ? 1 : 0; }), 0.1, 0.015);
  }
}

TEST_CASE("with two states, the particles are nearer to the posterior than the bootstrap filter's") {
  const Run run(R"({"episodes": 12, "steps": 10, "systems": ["bearing-only"], "controllers": ["random"],
      "filters": ["fpf", {"type": "bootstrap", "particles": 500}], "measures": ["wasserstein"], "referee": "grid"})"_j);
  CHECK(run.mean("fpf", "wasserstein", "time") < run.mean("bootstrap", "wasserstein", "time") / 2);
}

TEST_CASE("particles cross between modes as their weights change") {
  const Run run(
      R"({"episodes": 8, "steps": 10, "filters": ["fpf"], "measures": ["wasserstein"], "referee": "gsf",
      "systems": [{"type": "linear-gaussian", "F": [[1, 0], [0, 1]], "H": [[1, 0]], "Q": {"diagonal": 0.001}, "R": 400,
                   "prior": {"weights": [0.3, 0.7], "means": [[-5, 5], [5, 0]], "covariances": [[[0.1, 0], [0, 0.1]], [[0.2, 0.1], [0.1, 0.1]]]}}]})"_j);
  CHECK(run.mean("fpf", "wasserstein") < 0.1);  // 1% of the mass in the wrong mode would be 0.07
}

TEST_CASE("on linear systems it keeps track and leaves an unobserved constant alone") {
  const Run run(
      R"({"episodes": 30, "steps": 200, "filters": ["fpf", "ekf"], "measures": ["nees", "covariance-trace"],
      "systems": [{"type": "linear-gaussian", "F": [[1, 1, 0], [0, 1, 0], [0, 0, 1]], "H": [[1, 0, 0]],
                   "Q": {"diagonal": [0, 0.01, 0]}, "R": 1e-4, "prior": {"mean": [0, 0, 0], "covariance": {"diagonal": 1}}}]})"_j);
  CHECK(run.outcome("fpf").diverged <= run.outcome("ekf").diverged + 1);
  CHECK_NEAR(run.mean("fpf", "covariance-trace"), run.mean("ekf", "covariance-trace"), 0.1);
  CHECK_NEAR(run.mean("fpf", "nees", "time"), run.mean("ekf", "nees", "time"), 0.1);
}

TEST_CASE("weights on one state do not inflate another") {
  const Run run(
      R"({"episodes": 12, "steps": 300, "filters": ["fpf"], "measures": [{"type": "covariance-trace", "states": ["c"]}],
      "systems": [{"type": "equations", "states": ["x", "c"], "next": ["0.9*x", "c"], "observe": ["x^2"], "Q": {"diagonal": [0.3, 0]},
                   "R": 0.5, "prior": {"mean": [0, 0], "covariance": {"diagonal": 1}}}]})"_j);
  CHECK_NEAR(std::log(run.mean("fpf", "covariance-trace")), 0, 0.7);
}

TEST_CASE("a state that stops at a bound does not pass it") {
  DrivenFilter filter(
      R"json({"type": "equations", "states": ["x"], "noises": {"w": 1}, "next": ["max(0, x + w)"], "observe": ["x"],
      "R": 1, "prior": 1})json"_j,
      "fpf");
  for (int k = 0; k < 5; ++k) filter.predict(), filter.update({-0.5});
  CHECK(std::ranges::min(row_of(filter.points().x, 0)) > -1e-9);
}

TEST_CASE("asking for the predicted belief changes no later one") {
  for (const std::string system : {"growth-model", "pendulum"}) {
    DrivenFilter watched(system, "fpf"), alone(system, "fpf");
    for (DrivenFilter* filter : {&watched, &alone}) filter->update({0.5}), filter->predict(0.1);
    CHECK(std::isfinite(watched.points().x(0, 0)));
    CHECK(watched.update({0.7}) == alone.update({0.7}));
    CHECK(largest_gap(row_of(watched.points().x, 0), row_of(alone.points().x, 0)) == 0);
  }
}

TEST_CASE("the feedback particle filter is no worse than the ensemble Kalman filter on chaos") {
  for (const std::string name : {"fpf-lorenz63", "fpf-lorenz96"}) {
    const Run run(case_named(name));
    CHECK(run.mean("fpf", "rmse", "time") < 1.05 * run.mean("enkf", "rmse", "time"));
  }
  const Run run(case_named("fpf-constant-blowup"));
  CHECK(run.mean("fpf", "rmse", "time") < 1.1 * run.mean("enkf", "rmse", "time"));
}

TEST_CASE("it follows an observation that is far sharper than its cloud") {
  const Run run(case_named("fpf-sharp-range", {{"measures", {"spatial-rmse"}}}));
  CHECK(run.mean("fpf", "spatial-rmse", "time") < 0.01);
  Json longer = case_named("fpf-sharp-range", {{"episodes", 60}});
  longer["filters"].erase(2);
  const Run both(longer);
  CHECK(both.mean("fpfc", "rmse", "time") < 1.2 * both.mean("fpf", "rmse", "time"));
}

TEST_CASE("its likelihood is right where single weights would miss it") {
  CHECK_NEAR(Run(case_named("fpf-diffuse-likelihood")).mean("fpf", "log-likelihood"), -33.9736, 1e-3);
  CHECK_NEAR(Run(case_named("fpf-zero-likelihood")).mean("fpf", "log-likelihood"), -9.0115, 1e-3);
  CHECK_NEAR(Run(case_named("fpf-log-likelihood")).mean("fpf", "log-likelihood"), -432.7, 2.5);
}

}  // namespace
}  // namespace filterbench::testing
