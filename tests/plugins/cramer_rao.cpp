#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

TEST_CASE("on a linear system the Cramer-Rao bound is the Kalman filter's error") {
  Json scenario = R"({"episodes": 20000, "steps": 6, "filters": ["ekf"],
      "systems": [{"type": "linear-gaussian", "F": [[1, 1], [0, 1]], "H": [[1, 0], [1, 2]], "Q": [[0.25, 0.5], [0.5, 1]], "R": [[1, 0.5], [0.5, 9]]}],
      "measures": ["covariance-trace", "cramer-rao-mse", "rmse", "cramer-rao-rmse",
                   {"type": "cramer-rao-mse", "label": "second", "states": ["x2"]},
                   {"type": "cramer-rao-rmse", "label": "root", "states": ["x2"]}]})"_j;
  const Run run(scenario);
  CHECK_NEAR(run.mean("ekf", "cramer-rao-mse", "time"), run.mean("ekf", "covariance-trace", "time"), 1e-12);
  CHECK_NEAR(run.mean("ekf", "cramer-rao-rmse"), run.mean("ekf", "rmse"),
             3 * run.row("ekf", "rmse").standard_error);
  const double deviation = run.outcome("ekf").traces.at(0).sd.block()(1, 6);
  CHECK_NEAR(run.mean("ekf", "second"), square(deviation), 1e-12);
  CHECK_NEAR(run.mean("ekf", "root"), deviation, 1e-12);

  scenario["data"] = R"({"observations": ["p", "q"], "truth": {"x1": "x", "x2": "x"}})"_j;
  const Run gaps(scenario, "p,q,x\n,,1\n1,,1\n,2,1\n,,1\n3,4,1");
  CHECK_NEAR(gaps.mean("ekf", "cramer-rao-mse", "time"), gaps.mean("ekf", "covariance-trace", "time"), 1e-12);
}

TEST_CASE("on nonlinear systems it follows the closed form, and lies just below the grid filter's error") {
  // J' = 1/Q + E[h'^2]/R - (E[f']/Q)^2 / (J + E[f'^2]/Q), with x ~ N(0, 1) and f' = cos x.
  const Run sine(
      R"json({"episodes": 1, "steps": 1, "filters": ["ekf"], "measures": [{"type": "cramer-rao-mse", "paths": 200000}],
      "systems": [{"type": "equations", "states": ["x"], "next": ["sin(x)"], "observe": ["x"], "Q": 0.1, "R": 1, "prior": 1}]})json"_j);
  CHECK_NEAR(1 / sine.mean("ekf", "cramer-rao-mse"), 11 - 100 * exp(-1) / (2 + 5 * (1 + exp(-2))), 0.03);

  for (const char* noise :
       {R"("likelihood": "poisson")", R"("likelihood": "student-t", "scale": ["2 + x/4"])",
        R"("likelihood": "laplace", "scale": [4])", R"("R": 9)"}) {
    INFO(std::string(noise));
    const Run run(Json::parse(
        R"json({"episodes": 600, "steps": 30, "filters": [{"type": "grid", "points": 64}], "measures": ["mse", "cramer-rao-mse"],
        "systems": [{"type": "equations", "states": ["x"], "next": ["0.9*x"], "observe": ["10*exp(x)"], "Q": 0.01, "prior": 0.05, )json" +
        std::string(noise) + "}]}"));
    const double ratio = run.mean("grid", "mse", "time") / run.mean("grid", "cramer-rao-mse", "time");
    CHECK(ratio > 0.97);
    CHECK(ratio < 1.25);
  }
}

TEST_CASE("it is marked if its paths are too few") {
  const Run run(R"({"episodes": 2, "systems": ["growth-model"], "filters": ["ekf"],
                    "measures": [{"type": "cramer-rao-mse", "paths": {"sweep": [10, 100000]}}]})"_j);
  CHECK(run.row("ekf", "cramer-rao-mse[paths=10]", "time").mark() == "unreliable");
  CHECK(run.row("ekf", "cramer-rao-mse[paths=100000]", "time").mark().empty());
}

TEST_CASE("it is refused where it would be no bound") {
  const auto reason = [](const char* system) {
    return refusal({{"systems", {system}}, {"filters", {"ekf"}}, {"measures", {"cramer-rao-mse"}}});
  };
  CHECK_CONTAINS(reason("bimodal-parameter"), "needs a Gaussian prior");
  CHECK_CONTAINS(reason("compass"), "needs a system that nothing steers");
}

}  // namespace
}  // namespace filterbench::testing
