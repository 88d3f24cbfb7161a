#include <fmt/format.h>

#include "support/estimators.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

Json nile_with(const Json& filter, const Json& system = nullptr) {
  Json scenario = Json::parse(host::read_text(SOURCE_DIR "/scenarios/nile-fit.json"));
  scenario.update({{"filters", {filter}}, {"expect", Json::array()}});
  if (!system.is_null()) scenario["systems"] = {system};
  scenario["data"]["file"] = SOURCE_DIR "/scenarios/data/nile.csv";
  return scenario;
}

Json nile_in_constants(const char* q, const char* r, const char* constants) {
  return nile_with(
      {{"type", "ekf"}, {"model", {{"constants", Json::parse(constants)}}}},
      scalar_system({{"constants", {{"a", 30}, {"b", 30}, {"r", 1e4}}}, {"Q", q}, {"R", r}, {"prior", 1e7}}));
}

/// Observations of a state that is always 0, with the deviation 2, and a share of outliers of deviation 40.
std::string noise_log(int rows, int seed, double outliers, double& mean_square) {
  Buffer normal(1, rows), uniform(1, rows);
  Random random(seed);
  random.normal(normal.block());
  random.uniform(uniform.block());
  std::string log = "y\n";
  mean_square = 0;
  for (int k = 0; k < rows; ++k) {
    const double y = normal.block()(0, k) * (uniform.block()(0, k) < outliers ? 40 : 2);
    mean_square += y * y / rows;
    log += fmt::format("{}\n", y);
  }
  return log;
}

Json noise_scenario() {
  return R"({"systems": [{"type": "linear-gaussian", "Q": 0, "prior": 0}], "measures": ["log-likelihood"],
             "filters": [{"type": "ekf", "model": {"R": {"fit": [0.01, 1000]}}}], "data": {"observations": ["y"]}})"_j;
}

TEST_CASE("the Nile's variances and their errors are found from any range") {
  for (const char* range : {"[1, 1e6]", "[0, 1e9]", "[1000, 20000]", "[-1, 1e5]"}) {
    CAPTURE(range);
    const Json free{{"fit", Json::parse(range)}};
    const Run run(nile_with({{"type", "ekf"}, {"model", {{"Q", free}, {"R", free}}}}));
    const auto& fitted = run.cells[0].fitted;
    REQUIRE(fitted.size() == 2);
    CHECK_NEAR(fitted[0].estimate / 1468.5003, 1, 1e-3);
    CHECK_NEAR(fitted[1].estimate / 15099.6859, 1, 1e-3);
    CHECK_NEAR(fitted[0].standard_error / 1280.244, 1, 0.02);
    CHECK_NEAR(fitted[1].standard_error / 3146.020, 1, 0.02);
  }
}

TEST_CASE("a parameter at a bound, or that is not identified, is said to be so") {
  const auto marks = [](const Json& scenario) {
    const Run run(scenario);
    std::string all;
    for (const host::FittedValue& value : run.cells[0].fitted) {
      CHECK(std::isnan(value.standard_error) == !value.mark.empty());
      all += value.parameter + ": " + value.mark + "; ";
    }
    return all;
  };
  const char* all = R"({"a": {"fit": [1, 1e4]}, "b": {"fit": [1, 1e4]}, "r": {"fit": [1, 1e6]}})";
  for (const char* q : {"a*b", "a + b"})
    CHECK(marks(nile_in_constants(q, "r", all)) ==
          "constants.a: not identified; constants.b: not identified; constants.r: ; ");
  CHECK(marks(nile_in_constants("a", "r", all)) ==
        "constants.a: ; constants.b: not identified; constants.r: ; ");
  CHECK(marks(nile_in_constants("a", "r", R"({"a": {"fit": [1, 100]}})")) ==
        "constants.a: at its upper bound; ");
  CHECK(marks(nile_in_constants("1e5 + a", "r", R"({"a": {"fit": [0, 100]}})")) ==
        "constants.a: at its lower bound; ");
}

TEST_CASE("a long log gives the closed form, and a gate keeps outliers from biasing it") {
  constexpr int rows = 60000;
  double mean_square = 0;
  Json scenario = noise_scenario();
  const host::FittedValue plain = Run(scenario, noise_log(rows, 1, 0, mean_square)).cells[0].fitted[0];
  CHECK_NEAR(plain.estimate, mean_square, 0.1 * plain.standard_error);
  CHECK_NEAR(plain.standard_error / (mean_square * std::sqrt(2.0 / rows)), 1, 0.02);
  for (const double gate : {0.99, 0.999}) {
    scenario["filters"][0]["gate"] = gate;
    const host::FittedValue gated = Run(scenario, noise_log(rows, 1, 0.04, mean_square)).cells[0].fitted[0];
    CHECK_NEAR(gated.estimate, plain.estimate, 1.5 * plain.standard_error);
    CHECK_NEAR(gated.standard_error / plain.standard_error, 1.1, 0.1);
  }
}

TEST_CASE("each drive is scored with values that were fitted without it, in shards too") {
  const Scratch scratch;
  scratch.write("drives/a.csv", "y\n1\n-1\n");
  scratch.write("drives/b.csv", "y\n3\n-3\n");
  Json scenario = noise_scenario();
  scenario["data"]["episodes"] = "drives/*";
  scenario["expect"] = {{{"measure", "log-likelihood"},
                         {"tolerance", 0.2},
                         {"value", -log_two_pi - 0.5 * (std::log(9) + 1.0 / 9 + 9)}}};
  scratch.write("s.json", scenario.dump());
  const std::string run = "run s.json --no-report --threads 1 --out ";
  CHECK(execute(scratch, run + "whole").status == 0);
  CHECK_CONTAINS(bytes_of(scratch.path("whole/fit.csv")),
                 "controller,parameter,estimate,stderr,mark\nlinear-gaussian,ekf,recorded,R,");
  CHECK_CONTAINS(execute(scratch, run + "whole").out, "5.0 ± 3.5");
  execute(scratch, run + "first --shard 0/2");
  execute(scratch, run + "second --shard 1/2");
  CHECK(execute(scratch, "merge first second --out merged").status == 0);
  CHECK(differing_files(scratch, "whole", "merged").empty());
}

TEST_CASE("a fit that cannot work is refused or fails, with the reason") {
  const auto refused = [](const char* filter) { return refusal(nile_with(Json::parse(filter))); };
  CHECK_CONTAINS(refused(R"({"type": "ekf", "model": {"Q": {"fit": [5, 1]}}})"),
                 "/filters/0/model/Q/fit: must be [low, high]");
  CHECK_CONTAINS(refused(R"({"type": "enkf", "model": {"Q": {"fit": [1, 5]}}})"),
                 "whose likelihood is random");
  Json simulated = noise_scenario();
  simulated.erase("data");
  CHECK_CONTAINS(refusal(simulated), "only to recorded");
  Json broken = nile_in_constants("a", "r", R"({"a": {"fit": [1, 100]}})");
  broken["filters"][0]["model"]["observe"] = {"sqrt(-1 - x^2)"};
  const Run failed(broken);
  CHECK_CONTAINS(failed.outcomes[0].error, "its fit failed: no values within the bounds have a likelihood");
}

}  // namespace
}  // namespace filterbench::testing
