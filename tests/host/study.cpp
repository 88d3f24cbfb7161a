#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

TEST_CASE("an episode's scores do not depend on its block, its neighbours or the other cells") {
  const Json scenario =
      R"({"episodes": 75, "steps": 6, "systems": ["circle-localization", "bearing-only"], "controllers": ["random", "heuristic"],
      "filters": ["ekf", "gsf", {"type": "gsf", "label": "split", "components": 5, "split_sd": 0.3},
                  {"type": "grid", "points": 32}, {"type": "bootstrap", "particles": 100}],
      "measures": ["renyi2", "shannon", "nll", "nees", "log-likelihood"]})"_j;
  Json other = scenario;
  other["episodes"] = 21;
  other["referee"] = "ekf";
  std::reverse(other["filters"].begin(), other["filters"].end());
  const Run many(scenario, "", 2), few(other, "", 1);
  for (std::size_t i = 0; i < many.outcomes.size(); ++i) {
    const host::Labels& labels = many.plan.cells[i]->labels;
    CAPTURE(host::cell_name(labels));
    const auto twin = std::ranges::find(few.plan.cells, labels, &host::Cell::labels) - few.plan.cells.begin();
    for (std::size_t m = 0; m < 5; ++m) {
      CHECK(largest_gap(std::span(many.outcomes[i].measures[m].time).first(21),
                        few.outcomes.at(twin).measures[m].time) == 0);
    }
  }
}

TEST_CASE("every cell sees the same noise, and the referee has a stream of its own") {
  const Run run(
      R"({"episodes": 5, "systems": ["linear-gaussian"], "filters": ["ekf", "bootstrap"], "referee": "bootstrap", "measures": ["mse", "control-cost"]})"_j);
  CHECK(largest_gap(row_of(run.outcomes[0].traces[2].observations.block(), 0),
                    row_of(run.outcomes[1].traces[2].observations.block(), 0)) == 0);
  CHECK(run.mean("ekf", "referee-mse") == run.mean("bootstrap", "referee-mse"));
  CHECK(run.mean("bootstrap", "mse") != run.mean("bootstrap", "referee-mse"));
  CHECK_THROWS(void(run.row("ekf", "referee-control-cost")));
}

TEST_CASE("summaries and step means are those of the episodes") {
  // The Kalman filter's error variance here is 1/2, 3/5, 8/13, and a squared normal has a median of 0.4549
  // variances.
  const Run run(
      R"({"episodes": 40000, "steps": 2, "burn_in": 1, "systems": ["linear-gaussian"], "filters": ["ekf"], "measures": ["mse"]})"_j);
  const host::SummaryRow& last = run.row("ekf", "mse");
  CHECK_NEAR(last.mean, 8.0 / 13, 0.015);
  CHECK_NEAR(last.median, 0.4549 * 8 / 13, 0.01);
  CHECK_NEAR(last.standard_error, std::numbers::sqrt2 * 8 / 13 / 200, 2e-4);
  const auto& steps = run.outcomes[0].measures[0].steps;
  CHECK_NEAR(steps[2].mean, last.mean, 1e-12);
  CHECK_NEAR(steps[2].standard_error(), last.standard_error, 1e-12);
  CHECK_NEAR(run.mean("ekf", "mse", "time"), (steps[1].mean + steps[2].mean) / 2, 1e-12);
}

TEST_CASE("a NaN fails its own episode, which is counted, and leaves the others unchanged") {
  const Run run(
      R"({"episodes": 200, "systems": [{"type": "cliff", "edge": {"sweep": [3, 1e9]}}], "measures": ["mse", "renyi2"],
                    "filters": ["ekf", {"type": "bootstrap", "particles": 20}, {"type": "grid", "points": 32}]})"_j);
  for (std::size_t cell = 0; cell < 3; ++cell) {
    const auto &broken = run.outcomes[cell].measures[0], &whole = run.outcomes[cell + 3].measures[0];
    int failed = 0, reported = 0;
    for (std::size_t e = 0; e < 200; ++e) {
      if (std::isnan(broken.final[e])) ++failed;
      CHECK((std::isnan(broken.final[e]) || broken.final[e] == whole.final[e]));
    }
    for (const auto& [cause, failure] : run.outcomes[cell].failures)
      reported += cause.starts_with("the ") ? failure.episodes : 0;
    CHECK(failed > 10);
    CHECK(reported == failed);
    CHECK(run.summary[8 * cell].failed == failed);
    CHECK(run.summary[8 * cell].count == 200 - failed);
  }
  CHECK(run.row("bootstrap", "mse").failed > run.row("ekf", "mse").failed);  // one particle is enough
}

TEST_CASE("an entropy brings nll and lost with it wherever the truth is known") {
  const auto names = [](const Run& run) {
    std::vector<std::string> all;
    for (const host::Reported& measure : run.plan.cells[0]->measures) all.push_back(measure.name);
    return all;
  };
  Json scenario =
      R"({"episodes": 2, "systems": ["linear-gaussian"], "filters": ["ekf"], "measures": ["shannon", "nll", "renyi2"]})"_j;
  CHECK(names(Run(scenario)) == std::vector<std::string>{"shannon", "nll", "renyi2", "lost"});
  scenario.update(R"({"measures": ["renyi2"], "data": {"observations": ["y"]}})"_j);
  CHECK(names(Run(scenario, "y,x\n1,1")) == std::vector<std::string>{"renyi2"});
  scenario["data"]["truth"]["x1"] = "x";
  CHECK(names(Run(scenario, "y,x\n1,1")) == std::vector<std::string>{"renyi2", "nll", "lost"});
}

TEST_CASE("bearing-only traces keep both paths") {
  const Run run(
      R"({"episodes": 1, "systems": [{"type": "bearing-only", "process_sd": 0, "turn_rate": 0.3}], "filters": ["ekf"]})"_j);
  const Path &target = run.outcomes[0].traces.at(0).paths.at(0),
             &observer = run.outcomes[0].traces[0].paths.at(1);
  CHECK_NEAR(std::hypot(target.x[18], target.y[18]), 0.1 * std::sin(18 * 0.15) / std::sin(0.15),
             1e-12);                                 // a chord
  CHECK_NEAR(observer.x[18], observer.x[0], 1e-12);  // never steered
}

}  // namespace
}  // namespace filterbench::testing
