#include "support/estimators.hpp"

namespace filterbench::testing {
namespace {

TEST_CASE("nis and the innovations have their closed forms, on the channels that report") {
  // S = [[2, 1], [1, 4]] at step 0, which leaves x at N(4/7, 3/7); step 2 has only b.
  const Run run(
      R"({"systems": [{"type": "equations", "states": ["x"], "next": ["x"], "observe": {"a": "x", "b": "x"},
                    "Q": 0, "R": {"diagonal": [1, 3]}, "prior": 1}],
      "filters": ["ekf", "ukf", "gsf", "grid", "plain-kalman", {"type": "etkf", "members": 20000},
                  {"type": "ekf", "label": "swapped", "model": {"type": "equations", "states": ["x"], "next": ["x"],
                   "observe": {"b": "x", "a": "x"}, "Q": 0, "R": {"diagonal": [3, 1]}, "prior": 1}}],
      "measures": ["nis", {"type": "nis", "label": "of-a", "channels": ["a"]}], "data": {"observations": ["a", "b"]}})"_j,
      "a,b\n2,-2\n,\n,3\n");
  const double last = square(3 - 4.0 / 7) / (3 + 3.0 / 7);
  for (std::size_t c = 0; c < run.cells.size(); ++c) {
    const std::string& filter = run.cells[c].labels[1];
    CAPTURE(filter);
    const double tolerance = filter == "etkf" ? 0.05 : filter == "grid" ? 1e-4 : 1e-12;
    CHECK_NEAR(run.mean(filter, "nis", "time"), (16.0 / 7 + last) / 2, tolerance);
    CHECK_NEAR(run.mean(filter, "of-a", "time"), 2, tolerance);
    const auto& innovations = run.outcomes[c].estimates[0].innovations;
    REQUIRE(innovations.size() == 3);
    CHECK_NEAR(innovations[1].value, -2, tolerance);
    CHECK_NEAR(innovations[1].sd, 2, tolerance);
    CHECK(innovations[2].step == 2);
  }
}

TEST_CASE("a gate treats an outlier as a gap, and counts it") {
  const auto run_on = [](const Json& filter, const std::string& log) {
    return Run({{"systems", {scalar_system({{"Q", 0.1}})}},
                {"filters", {filter}},
                {"measures", {"log-likelihood", "nis"}},
                {"data", {{"observations", {"y"}}}}},
               log);
  };
  for (const char* type : {"ekf", "ckf", "gsf"}) {
    const Run gated = run_on({{"type", type}, {"gate", 0.999}}, "t,y\n0,0.5\n1,40\n2,-0.3\n"),
              plain = run_on(type, "t,y\n0,0.5\n1,\n2,-0.3\n");
    CHECK(gated.outcomes[0].tallies.at("outliers") == 1);
    CHECK_NEAR(gated.outcomes[0].traces[0].mean.block()(0, 2), plain.outcomes[0].traces[0].mean.block()(0, 2),
               1e-12);
    CHECK_NEAR(gated.mean(type, "nis", "time"), plain.mean(type, "nis", "time"), 1e-12);
    CHECK(gated.mean(type, "log-likelihood") < plain.mean(type, "log-likelihood") - 5);
  }
}

TEST_CASE("a gate rejects its share of right observations, and gains no likelihood by it") {
  const Run run(R"({"episodes": 400, "steps": 100, "measures": ["log-likelihood", "nis"],
      "systems": [{"type": "equations", "states": ["x"], "next": ["0"], "observe": {"a": "x", "b": "x"}, "Q": 1,
                   "R": {"diagonal": 1}, "prior": 1, "available": {"b": "x > -10 && mod(k, 2) == 0"}, "detection_probability": 0.8}],
      "filters": ["ekf", {"type": "ekf", "gate": {"sweep": [0.5, 0.95, 0.999999]}}]})"_j);
  const host::Outcome& usual = run.outcome("ekf[gate=0.95]");
  CHECK_NEAR(usual.tallies.at("outliers") / usual.updates, 0.05, 0.004);
  CHECK_NEAR(run.mean("ekf", "nis", "time"), 1, 0.025);
  const double exact = run.mean("ekf", "log-likelihood");
  CHECK(run.mean("ekf[gate=0.5]", "log-likelihood") < run.mean("ekf[gate=0.95]", "log-likelihood"));
  CHECK(run.mean("ekf[gate=0.95]", "log-likelihood") < exact);
  CHECK_NEAR(run.mean("ekf[gate=0.999999]", "log-likelihood"), exact, 1e-3);
}

TEST_CASE("a gated filter's likelihood is a density, after outliers too") {
  constexpr int nodes = 2000;
  DrivenFilter filter(scalar_system({{"Q", 0.1}}), R"({"type": "ekf", "gate": 0.99})"_j);
  double total = 0;
  for (int i = 0; i < nodes; ++i) {
    const double angle = pi * ((i + 0.5) / nodes - 0.5);
    filter.restart();
    for (const double y : {0.3, 25.0, -0.2, -12.0}) filter.update({y}), filter.predict();
    total += std::exp(filter.update({10 * std::tan(angle)})) * 10 * pi / nodes / square(std::cos(angle));
  }
  CHECK_NEAR(total, 1, 1e-6);
}

}  // namespace
}  // namespace filterbench::testing
