#include "report/answer.hpp"
#include "support/cases.hpp"
#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

/// By the filter's label.
std::map<std::string, host::Standing> standings_in(const Run& run, std::size_t ranking = 0) {
  std::map<std::string, host::Standing> all;
  const auto rankings = host::rank_cells(run);
  for (const host::Standing& standing : rankings.at(ranking).standings)
    all.emplace(run.cells[standing.cell].labels[1], standing);
  return all;
}

std::string answer_of(const Run& run) { return answer_for(run, host::rank_cells(run)[0]); }

TEST_CASE("with every default the exact filters lead") {
  const Run run(case_named("exact-filter-ranked-last"));
  const auto standings = standings_in(run);
  for (const char* exact : {"gsf", "grid", "bootstrap"}) {
    CHECK(standings.at(exact).rank <= 3);
    CHECK_NEAR(run.mean(exact, "rmse", "time"), 0.85, 0.02);
  }
  CHECK_NEAR(run.mean("ekf", "rmse", "time"), 0.96, 0.02);
  CHECK(standings.at("ukf").is_beaten);
}

TEST_CASE("the default objective is a proper score, wherever it is listed") {
  CHECK(
      Run(R"({"episodes": 2, "systems": ["linear-gaussian"], "filters": ["ekf"], "measures": ["nees", "error", "crps"]})"_j)
          .objective.measure == "crps");
  const Run lorenz(R"({"episodes": 2, "steps": 3, "systems": ["lorenz63"], "filters": ["ekf"]})"_j);
  CHECK(lorenz.objective.measure == "rmse");
  CHECK_NEAR(lorenz.row("ekf", "spatial-rmse").median * std::sqrt(3), lorenz.row("ekf", "rmse").median,
             1e-12);
}

TEST_CASE("one spike counts in full in rmse, and as its quantiles say in error") {
  const Run run(case_named(
      "one-spike",
      R"({"measures": ["rmse", "mse", "spatial-rmse", {"type": "error", "quantile": {"sweep": [0.5, 0.995, 1]}}]})"_j));
  CHECK_NEAR(run.mean("ekf", "rmse", "time"), 1, 1e-12);
  CHECK_NEAR(run.mean("ekf", "spatial-rmse", "time"), 0.1, 1e-12);
  CHECK(run.mean("ekf", "error[quantile=0.5]", "time") == 0);
  CHECK_NEAR(run.mean("ekf", "error[quantile=0.995]", "time"), 10 * (0.995 * 99 - 98), 1e-12);
  CHECK_NEAR(run.mean("ekf", "error[quantile=1]", "time"), 10, 1e-12);
  CHECK(run.outcome("ekf").diverged == 1);  // though not at the last step
}

TEST_CASE("rmse is the root of mse at each step, and its error bars and differences follow") {
  const Run run(case_named("position-rmse"));
  const int m = run.cells[1].find("pos-rmse");
  const host::Reported& measure = run.cells[1].measures[m];
  double total = 0;
  for (const host::Tally& step : run.outcome("ckf").measures[m].steps) total += measure.estimate(step).mean;
  CHECK_NEAR(total / 101, 18.95, 0.01);
  const host::SummaryRow &root = run.row("ckf", "pos-rmse", "time"),
                         &squares = run.row("ckf", "pos-mse", "time");
  CHECK_NEAR(square(root.mean) / squares.mean, 1, 1e-12);
  CHECK_NEAR(2 * root.mean * root.standard_error / squares.standard_error, 1, 1e-9);
  CHECK(run.mean("ckf", "rmse", "time") == root.mean);  // the system names x and y

  const host::Difference gap = paired(measure, run.scores(0, m, "time"), run.scores(1, m, "time")),
                         of_squares =
                             host::paired(run.scores(0, m + 1, "time"), run.scores(1, m + 1, "time"));
  CHECK_NEAR(gap.mean / (run.mean("ekf", "pos-rmse", "time") - root.mean), 1, 1e-9);
  CHECK_NEAR(gap.mean / gap.standard_error, of_squares.mean / of_squares.standard_error, 1e-9);
}

TEST_CASE("a catastrophe buys no tie") {
  const Run run(case_named("tie-with-catastrophe"));
  const auto standings = standings_in(run);
  CHECK_CONTAINS(answer_of(run), "gsf wins");
  CHECK(standings.at("etkf").is_beaten);
  CHECK(standings.at("etkf").rank > standings.at("ekf").rank);
  Json blown_up = case_named("rank-tie");
  blown_up["filters"][1] = R"({"type": "ekf", "label": "wild", "model": {"R": 1e-6, "Q": 1e6}})"_j;
  CHECK(standings_in(Run(blown_up)).at("wild").rank == 14);
}

TEST_CASE("a cell that is the leader but for one blow-up ranks by its mean, with its place undetermined") {
  Run run(R"({"steps": 3, "systems": ["linear-gaussian"], "measures": ["rmse"],
              "filters": ["ekf", "ukf", "ckf", {"type": "ekf", "label": "timid", "model": {"R": 3}}]})"_j);
  CHECK_CONTAINS(answer_of(run), "tie for first");
  run.outcomes[2].measures[0].time[7] = 1e6;
  run.conclude();
  CHECK(standings_in(run).at("ckf").rank == 4);
  CHECK(standings_in(run).at("ckf").place == host::Standing::undetermined);
  CHECK(run.row("ckf", "rmse", "time").mark() == "few episodes");
  CHECK_CONTAINS(answer_of(run), "The lead over ckf (rests on few episodes) is undetermined");

  // Nor does it pay to fail one's worst episodes.
  auto& scores = run.outcomes[2].measures[0].time = run.outcomes[0].measures[0].time;
  for (int i = 0; i < 3; ++i) *std::ranges::max_element(scores) = -1;
  std::ranges::replace(scores, -1, not_a_number);
  run.conclude();
  CHECK(host::rank_cells(run)[0].standings[0].cell != 2);
}

TEST_CASE("a heavy-tailed mean is covered by its interval 9 times in 10, or marked") {
  const Run run(case_named(
      "interval-coverage",
      R"({"episodes": 100000, "measures": ["mse", {"type": "mse", "label": "all", "states": ["x", "vx", "y", "vy", "turn_rate"]}]})"_j));
  for (std::size_t m = 0; m < 2; ++m) {
    for (const char* over : {"final", "time"}) {
      int unmarked_misses = 0, marked = 0;
      for (auto first = run.scores(0, m, over).begin(); first != run.scores(0, m, over).end();
           first += 1000) {
        const host::SummaryRow row =
            summarise({}, run.cells[0].measures[m], "final", {.final = {first, first + 1000}});
        marked += row.rests_on_few ? 1 : 0;
        if (!row.rests_on_few &&
            abs(row.mean - run.Results::row(0, m, over).mean) > 1.96 * row.standard_error)
          ++unmarked_misses;
      }
      MESSAGE(marked, " of 100 marked; ", unmarked_misses, " unmarked misses");
      CHECK(unmarked_misses <= 10);
    }
  }
  CHECK(Run(case_named("gate")).row("f", "mse").mark().empty());
}

TEST_CASE("a cumulative measure has no time average") {
  Json scenario =
      R"({"episodes": 2, "systems": ["linear-gaussian"], "filters": ["ekf"], "measures": ["log-likelihood", "mse"]})"_j;
  CHECK(Run(scenario).summary.size() == 3);
  scenario["expect"] = R"([{"measure": "log-likelihood", "over": "time", "at_most": 0}])"_j;
  scenario["objective"] = {{"over", "time"}};
  CHECK_CONTAINS(refusal(scenario), "/objective/over: must be \"final\"");
  CHECK_CONTAINS(refusal(scenario), "/expect/0/over: must be \"final\"");
}

TEST_CASE("a likelihood that rests on one particle is marked and not ranked") {
  const Run run(case_named("fpf-diffuse-likelihood"));
  CHECK_NEAR(run.mean("ekf", "log-likelihood"), -33.9736, 1e-4);
  CHECK(run.row("bootstrap", "log-likelihood").mark() == "unreliable");
  CHECK(standings_in(run).at("bootstrap").rank == 0);
  const Run sound(case_named(
      "fpf-diffuse-likelihood",
      R"({"systems": [{"type": "linear-gaussian", "Q": 1500, "R": 15000, "prior": 1e6}], "filters": ["bootstrap"]})"_j));
  CHECK(sound.row("bootstrap", "log-likelihood").doubt.empty());
}

TEST_CASE("the entropies of a cloud are right to 0.1 bit per state, or marked and not ranked") {
  const Run run(case_named("particle-density", {{"episodes", 100}, {"measures", {"nll", "renyi2"}}}));
  const std::array<std::array<double, 2>, 3> exact{{{3.545, 2.659}, {8.861, 6.648}, {20.47, 14.65}}};
  for (std::size_t s = 0; s < exact.size(); ++s) {
    for (const std::size_t m : {0, 1}) {
      const host::SummaryRow& row = run.Results::row(2 * s + 1, m, "final");
      CHECK((!row.doubt.empty() || abs(row.mean - exact[s][m]) < 0.1 * run.cells[2 * s].states.size()));
    }
    CHECK((standings_in(run, s).at("bootstrap").rank == 0) ==
          !run.Results::row(2 * s + 1, 0, "final").doubt.empty());
  }
}

TEST_CASE("a wave that no low moment shows is marked too, and a Gaussian cloud is not") {
  const auto mark = [](const char* next) {
    Json scenario =
        case_named("particle-density", {{"episodes", 16}, {"filters", {"bootstrap"}}, {"measures", {"nll"}}});
    scenario["systems"] = Json::array({scenario["systems"][0]});
    scenario["systems"][0]["next"] = Json::parse(next);
    return Run(scenario).row("bootstrap", "nll").doubt;
  };
  CHECK(!mark(R"j(["x0", "0.4*x1 + sin(2*x0)", "0.4*x2 + sin(2*x1)", "0.4*x3 + sin(2*x2)"])j").empty());
  CHECK(mark(R"(["x0", "x1 + x0", "x2 - x1", "x3"])").empty());
}

TEST_CASE("a particle filter's nll survives degenerate weights, and collapsing does not pay") {
  CHECK_NEAR(Run(case_named("particle-nll", {{"filters", {"bootstrap"}}})).mean("bootstrap", "nll", "time"),
             1.99, 0.05);
  // Both are certain of 0, and the truth is 50 deviations away.
  const Run lost(R"({"systems": [{"type": "linear-gaussian", "R": 1e12}], "measures": ["nll"],
      "filters": ["grid", "bootstrap", {"type": "bootstrap", "label": "collapsed", "model": {"prior": 1e-20}}],
      "data": {"observations": ["y"], "truth": {"x1": "x"}}})"_j,
                 "y,x\n0,50\n");
  for (const char* label : {"grid", "bootstrap", "collapsed"})
    CHECK_NEAR(lost.mean(label, "nll"), bits_per_nat * (45 + std::log(50)), 0.01);
}

TEST_CASE("a pairing that cannot work is n/a, unless nothing can run or a given value fits nowhere") {
  const Scratch scratch;
  scratch.write(
      "s.json",
      R"({"episodes": 4, "steps": 2, "systems": ["coordinated-turn", "stochastic-volatility"], "filters": ["ekf", "grid"]})");
  const Execution run = execute(scratch, "run s.json --out out");
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.out, "n/a");
  CHECK_CONTAINS(run.out, "needs a system with one or two states");
  CHECK_CONTAINS(bytes_of(scratch.path("out/report.html")), "needs an observation that is h(x) plus");
  CHECK(execute(scratch, R"(run s.json --out out2 --set '/systems=["lorenz63"]' --set '/filters=["grid"]')")
            .status == 2);
  CHECK_CONTAINS(
      execute(scratch, "run s.json --out out2 --set /filters/1=gsf --set /filters/1/split_sd=[1,2,3]").errors,
      "/filters/1/split_sd");
  CHECK(
      Run(R"({"episodes": 4, "steps": 2, "systems": ["circle-localization"], "filters": ["bootstrap"], "controllers": ["zero", "neural"]})"_j)
          .inapplicable.size() == 1);
}

TEST_CASE("a faulty model is bad input, although other filters could run") {
  CHECK_CONTAINS(
      refusal(
          R"({"systems": ["linear-gaussian"], "filters": ["ukf", {"type": "ekf", "model": {"type": "equations"}}]})"_j),
      "/filters/1/model/states: is missing");
}

TEST_CASE("an expectation fails on failed episodes unless it allows them") {
  Json scenario =
      R"({"episodes": 200, "systems": [{"type": "cliff", "edge": 3}], "filters": ["ekf"], "expect": [{"measure": "rmse", "at_most": 10}]})"_j;
  const Run strict(scenario);
  CHECK(!strict.verdicts.at(0).met);
  CHECK_CONTAINS(strict.verdicts[0].text, "max_failed");
  scenario["expect"][0]["max_failed"] = strict.row("ekf", "rmse").failed;
  CHECK(Run(scenario).verdicts.at(0).met);
}

TEST_CASE("a NaN from a formula names the formula and the point") {
  const Scratch scratch;
  scratch.write("s.json", case_named("ekf-start-at-sensor").dump());
  const Execution run = execute(scratch, "run s.json --out out --no-report");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.errors, "hypot(x,y) has no finite slope along x at x = 0, y = 0");
  const Run cliff(R"({"episodes": 200, "systems": [{"type": "cliff", "edge": 3}], "filters": ["ekf"]})"_j);
  CHECK_CONTAINS(cliff.outcomes[0].failures.at("the true state is not finite").detail,
                 "f for x has no finite value at x = 3.");
}

TEST_CASE("a cost includes training, and says when a plain filter is compared with a batched one") {
  const Run trained(R"({"episodes": 64, "steps": 3, "systems": ["circle-localization"], "filters": ["gsf"],
                        "controllers": [{"type": "neural", "episodes": 2000, "restarts": 1}]})"_j);
  CHECK(trained.cells[0].training_seconds > 0);
  CHECK(host::cost_of(trained, 0) * 64 > trained.cells[0].training_seconds);
  CHECK_CONTAINS(answer_of(trained), "of training shared out");
  const Run mixed(
      R"({"episodes": 64, "steps": 3, "systems": ["linear-gaussian"], "filters": ["ekf", "plain-particles"]})"_j);
  CHECK_CONTAINS(answer_of(mixed), "A plain filter runs one episode at a time");
}

}  // namespace
}  // namespace filterbench::testing
