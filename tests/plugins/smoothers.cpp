#include "results/ranking.hpp"
#include "support/estimators.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

TEST_CASE("rts gives the Nile's smoothed levels, as statsmodels does") {
  Json scenario = Json::parse(host::read_text(SOURCE_DIR "/scenarios/nile.json"));
  scenario.update(R"({"filters": ["rts"], "expect": []})"_j);
  scenario["data"]["file"] = SOURCE_DIR "/scenarios/data/nile.csv";
  const Run run(scenario);
  const host::Trace& trace = run.outcomes[0].traces[0];
  for (const auto& [step, mean, sd] :
       {std::tuple{0, 1111.220258, 63.486477}, {27, 999.585117, 48.236469}, {99, 798.370293, 63.499275}}) {
    CHECK_NEAR(trace.mean.block()(0, step), mean, 1e-6);
    CHECK_NEAR(trace.sd.block()(0, step), sd, 1e-6);
  }
  CHECK_NEAR(run.mean("rts", "log-likelihood"), -641.5855784594, 1e-9);
}

TEST_CASE(
    "smoothers are consistent under feedback and gaps, keep their filter's likelihood, and rank apart") {
  const Run run(R"({"episodes": 64, "steps": 20, "controllers": ["random"], "referee": "ekf",
      "systems": [{"type": "equations", "states": ["x", "v"], "controls": ["u"], "next": ["x + v", "0.8*v + u"],
                   "Q": {"diagonal": [0.1, "0.2 + u^2"]}, "observe": ["x"], "R": 2, "prior": {"diagonal": 1},
                   "detection_probability": 0.7}],
      "filters": ["ekf", "rts", {"type": "enks", "members": 300}, {"type": "particle-smoother", "particles": 600, "paths": 60},
                  {"type": "rts", "label": "over-plain", "filter": "plain-kalman"}, "plain-smoother"],
      "measures": ["mse", "nees", "log-likelihood", "nis", "control-cost"]})"_j);
  const double best = run.mean("rts", "mse", "time");
  CHECK(best < 0.5 * run.mean("ekf", "mse", "time"));
  CHECK_NEAR(run.mean("rts", "nees", "time"), 1, 0.12);
  for (const char* same : {"log-likelihood", "nis", "control-cost", "mse", "referee-mse"})
    CHECK(run.mean("rts", same) == run.mean("ekf", same));
  for (const char* exact : {"over-plain", "plain-smoother"})
    CHECK_NEAR(run.mean(exact, "mse", "time"), best, 1e-10);
  for (const char* random : {"enks", "particle-smoother"})
    CHECK_NEAR(run.mean(random, "mse", "time"), best, 0.12 * best);
  const auto rankings = host::rank_cells(run);
  REQUIRE(rankings.size() == 2);
  CHECK(rankings[0].standings.size() == 1);
  CHECK(rankings[1].name == "equations with smoothing");
}

TEST_CASE("rts takes inflation as process noise, and carries a correction of many turns") {
  const auto first_step = [](const Json& system, const Json& filter, const std::string& log) {
    const Run run({{"systems", {scalar_system(system)}},
                   {"filters", {{{"type", "rts"}, {"filter", filter}}}},
                   {"measures", {"log-likelihood"}},
                   {"data", {{"observations", {"y"}}}}},
                  log);
    const host::Trace& trace = run.outcomes[0].traces[0];
    return std::pair(trace.mean.block()(0, 0), square(trace.sd.block()(0, 0)));
  };
  for (const char* filter : {"ekf", "ukf"}) {
    // x1 has the variance 3 + 1 and the covariance 1 with x0, and y adds 1.
    const auto [mean, variance] =
        first_step({{"Q", 1}}, {{"type", filter}, {"inflation", 3}}, "t,y\n0,\n1,10\n");
    CHECK_NEAR(mean, 2, 1e-12);
    CHECK_NEAR(variance, 0.8, 1e-12);
  }
  const Run run(
      R"({"systems": [{"type": "equations", "states": ["rate", "a"], "angles": ["a"], "next": ["0", "a + rate"],
      "observe": ["a"], "Q": {"diagonal": 0}, "R": 1e-6, "prior": {"diagonal": [100, 0]}}], "filters": ["rts"],
      "measures": ["log-likelihood"], "data": {"observations": ["y"]}})"_j,
      "t,y\n0,\n1,\n2,20\n");
  CHECK_NEAR(run.outcomes[0].traces[0].mean.block()(0, 0), 20, 1e-5);
}

TEST_CASE("rts is consistent on a diffusion, and enks improves on enkf in chaos") {
  const Run diffusion(
      R"({"episodes": 200, "steps": 20, "filters": ["ekf", {"type": "rts", "filter": {"sweep": ["ekf", "ckf"]}}],
      "systems": [{"type": "equations", "states": ["x"], "dt": 0.3, "drift": ["-x - 0.1*x^3"], "diffusion": [0.7], "observe": ["x"],
                   "R": 0.3, "prior": 0.3}], "measures": ["mse", "nees"]})"_j);
  for (const char* smoother : {"rts[filter=ekf]", "rts[filter=ckf]"}) {
    CHECK(diffusion.mean(smoother, "mse", "time") < 0.85 * diffusion.mean("ekf", "mse", "time"));
    CHECK_NEAR(diffusion.mean(smoother, "nees", "time"), 1, 0.1);
  }
  const Run chaos(R"({"episodes": 4, "steps": 200, "systems": ["lorenz63"], "measures": ["spatial-rmse"],
      "filters": [{"type": "enkf", "inflation": 1.01}, {"type": "enks", "inflation": 1.01}]})"_j);
  CHECK(chaos.mean("enks", "spatial-rmse", "time") < 0.8 * chaos.mean("enkf", "spatial-rmse", "time"));
}

TEST_CASE("a smoother is refused where it cannot work") {
  const auto refused = [](const char* changes) {
    Json scenario = R"({"systems": ["linear-gaussian"], "filters": ["ekf"], "episodes": 1})"_j;
    scenario.update(Json::parse(changes));
    return refusal(scenario);
  };
  CHECK_CONTAINS(refused(R"({"referee": "rts"})"), "/referee: must be a filter");
  CHECK_CONTAINS(refused(R"({"filters": [{"type": "rts", "filter": "rts"}]})"), "/filter: must be a filter");
  CHECK_CONTAINS(refused(R"({"filters": [{"type": "rts", "filter": "gsf"}]})"), "must keep one Gaussian");
  CHECK_CONTAINS(refused(R"({"systems": ["lorenz63"], "filters": ["particle-smoother"]})"),
                 "use rts or enks");
  CHECK_CONTAINS(refused(R"({"steps": 1e6, "filters": [{"type": "enks", "members": 1e6}]})"), "would keep");
}

TEST_CASE("verify passes the smoother's template, and fails one that does not smooth") {
  const Scratch scratch;
  const std::string verify = "verify '" BINARY_DIR "/lib/plain_filters' --with ";
  CHECK_CONTAINS(execute(scratch, verify + "plain-smoother").out, "17 passed, 0 failed");
  CHECK_CONTAINS(execute(scratch, verify + "unsmoothed").out,
                 "at step 0, the smoothed mean of x1 is 0.6666667, and the Kalman smoother's is 0.3333333");
}

}  // namespace
}  // namespace filterbench::testing
