// Noises that vary and observations with gaps, in every filter.
#include <Eigen/LU>

#include "filterbench/term.hpp"
#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

/// Linear and Gaussian, so the Kalman filter is exact. Its noises are correlated and vary with the inputs.
const Json moving_target =
    R"json({"type": "equations", "states": ["x", "v"], "controls": ["u"], "channels": ["a", "b"],
    "known": {"quality": "1.2 + sin(k)"}, "next": ["x + 0.5*v", "0.8*v + u"], "observe": ["x", "x + u*v"],
    "Q": [["0.1 + u^2", "0.05*u"], ["0.05*u", "0.1*quality"]], "R": [["quality", 0.1], [0.1, "0.5 + u^2"]],
    "available": {"b": "u > -0.5"}, "detection_probability": 0.7, "prior": {"mean": [0, 0], "covariance": {"diagonal": 1}}})json"_j;

/// The log likelihood of a traced episode of that system.
double kalman_likelihood(const host::Trace& trace) {
  using Eigen::Matrix2d, Eigen::Vector2d;
  const ConstBlock y = trace.observations.block();
  Vector2d mean(0, 0);
  Matrix2d covariance = Matrix2d::Identity();
  double total = 0, u = 0;
  for (int k = 0; k < y.columns; ++k) {
    if (k > 0) {
      u = trace.controls.block()(0, k - 1);
      const Matrix2d f{{1, 0.5}, {0, 0.8}};
      mean = f * mean + Vector2d(0, u);
      covariance = f * covariance * f.transpose() +
                   Matrix2d{{0.1 + u * u, 0.05 * u}, {0.05 * u, 0.1 * (1.2 + std::sin(k - 1))}};
    }
    std::vector<int> seen = indices(2);
    std::erase_if(seen, [&](int c) { return std::isnan(y(c, k)); });
    CHECK((std::isnan(y(1, k)) || u > -0.5));
    if (seen.empty()) continue;
    const Eigen::MatrixXd h = Matrix2d{{1, 0}, {1, u}}(seen, Eigen::all);
    const Eigen::MatrixXd spread =
        h * covariance * h.transpose() + Matrix2d{{1.2 + std::sin(k), 0.1}, {0.1, 0.5 + u * u}}(seen, seen);
    const Eigen::VectorXd residual = Vector2d(y(0, k), y(1, k))(seen) - h * mean;
    const Eigen::MatrixXd gain = covariance * h.transpose() * spread.inverse();
    total -= 0.5 * (residual.dot(spread.inverse() * residual) + std::log((2 * pi * spread).determinant()));
    mean += gain * residual;
    covariance -= gain * spread * gain.transpose();
  }
  return total;
}

TEST_CASE(
    "with noises that follow the inputs, and gaps that differ by episode, every filter finds the Kalman "
    "filter") {
  Json scenario =
      R"({"episodes": 200, "steps": 15, "controllers": ["random"], "measures": ["log-likelihood", "nees", "mse"],
      "filters": ["ekf", "ukf", "bootstrap", {"type": "enkf", "members": 400}, {"type": "etkf", "members": 400},
                  {"type": "fpf", "gain": "constant", "particles": 200}]})"_j;
  scenario["systems"] = {moving_target};
  const Run run(scenario);
  for (const char* exact : {"ekf", "ukf"}) {
    REQUIRE(run.outcome(exact).traces.size() == 3);
    for (const host::Trace& trace : run.outcome(exact).traces)
      CHECK_NEAR(run.outcome(exact).measures[0].final[trace.episode], kalman_likelihood(trace), 1e-10);
  }
  CHECK_NEAR(run.mean("ekf", "nees", "time"), 1, 0.07);
  for (const std::string filter : {"bootstrap", "enkf", "etkf", "fpf"}) {
    INFO(filter);
    CHECK_NEAR(run.mean(filter, "log-likelihood"), run.mean("ekf", "log-likelihood"), 0.25);
    CHECK_NEAR(run.mean(filter, "mse", "time") / run.mean("ekf", "mse", "time"), 1, 0.03);
  }
}

TEST_CASE("an observation is detected as often as the system says") {
  const Run run(
      R"({"episodes": 4000, "steps": 0, "filters": ["ekf"], "measures": ["covariance-trace"], "systems": [
      {"type": "equations", "states": ["x"], "next": ["x"], "observe": ["x"], "Q": 0, "R": 1e-9, "prior": 1, "detection_probability": 0.7}]})"_j);
  CHECK_NEAR(run.mean("ekf", "covariance-trace"), 0.3, 0.025);
}

}  // namespace
}  // namespace filterbench::testing
