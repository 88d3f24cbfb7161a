#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

TEST_CASE("on a linear-quadratic problem the network reaches the cost of the Riccati solution") {
  // x' = x + u + w, seen almost exactly, for 3 steps: the costs to go are 21/13, 8/5, 3/2 and 1 times x^2.
  const Run run(
      R"({"episodes": 40000, "steps": 3, "filters": ["ekf"], "measures": ["state-cost", "control-cost"],
      "systems": [{"type": "linear-gaussian", "B": 1, "R": 1e-8, "max_control": 10}],
      "controllers": [{"type": "neural", "rho": 1, "state_cost": "state-cost", "terminal_cost": "state-cost", "episodes": 200000}]})"_j);
  CHECK_NEAR(run.mean("neural", "state-cost") + run.mean("neural", "control-cost"), 21.0 / 13 + 1.6 + 1.5 + 1,
             0.08);
}

TEST_CASE("the network learns on a stranger's system, and its policy steers particles and grids too") {
  // A high rate saturates the turn and sharpens the log, so pushing pays.
  const Run run(
      R"({"episodes": 300, "systems": ["compass"], "filters": ["ekf", "grid", "bootstrap"], "measures": ["renyi2"],
      "controllers": ["zero", {"type": "neural", "train_filter": "ekf", "episodes": 30000, "restarts": 2}]})"_j);
  CHECK(run.plan.training_jobs.size() == 1);
  const auto entropy = [&](std::size_t cell) { return run.summary[6 * cell].mean; };
  for (std::size_t filter = 0; filter < 3; ++filter) {
    CHECK(entropy(2 * filter + 1) < entropy(2 * filter) - 0.3);
    CHECK_NEAR(entropy(2 * filter + 1), entropy(1), 0.08);
  }
}

TEST_CASE("training is refused where it cannot work") {
  const auto refused = [](const char* changes) {
    Json scenario =
        R"({"systems": ["circle-localization"], "filters": ["gsf"], "controllers": ["neural"]})"_j;
    scenario.update(Json::parse(changes));
    return refusal(scenario);
  };
  CHECK_CONTAINS(refused(R"({"filters": ["grid"]})"),
                 "neural cannot learn from grid: it is not differentiable");
  CHECK_CONTAINS(refused(R"({"systems": ["bimodal-parameter"]})"), "neural needs a system with controls");
  CHECK_CONTAINS(refused(R"({"controllers": [{"type": "neural", "uncertainty": "lost"}]})"),
                 "/controllers/0/uncertainty: must be a measure that can be");
  CHECK_CONTAINS(refused(R"({"controllers": [{"type": "neural", "train_system": "bearing-only"}]})"),
                 "the policy does not fit circle-localization");
}

TEST_CASE("greedy-entropy finds the informative control for every form of belief") {
  const Run run(
      R"({"episodes": 60, "systems": ["compass"], "filters": ["ekf", {"type": "grid", "points": 32}, {"type": "bootstrap", "particles": 400}],
      "controllers": ["zero", "greedy-entropy", {"type": "greedy-entropy", "label": "trace", "measure": "covariance-trace", "horizon": 2}],
      "measures": ["renyi2"]})"_j);
  const auto entropy = [&](std::size_t cell) { return run.summary[6 * cell].mean; };
  for (std::size_t cell = 0; cell < 9; cell += 3) {
    CHECK(entropy(cell + 1) < entropy(cell) - 0.3);
    CHECK(entropy(cell + 2) < entropy(cell) - 0.2);
  }
  const Run circle(
      R"({"episodes": 1000, "systems": ["circle-localization"], "filters": ["gsf"], "measures": ["renyi2"],
                       "controllers": ["random", "greedy-entropy"]})"_j);
  CHECK(circle.mean("greedy-entropy", "renyi2") < circle.mean("random", "renyi2") - 0.3);
}

/// Two random walks, of which the control picks one to observe. The second is the noisier.
Json two_sensors(const Json& controllers) {
  Json scenario = R"json({"episodes": 200, "steps": 4, "filters": ["ekf"],
      "measures": [{"type": "covariance-trace", "states": ["a"]}, "control-cost"],
      "systems": [{"type": "equations", "states": ["a", "b"], "controls": ["sensor"], "actions": [1, 3],
                   "next": ["a", "b"], "Q": [[0, 0], [0, 4]], "observe": ["if(sensor == 1, a, b)"], "R": 1,
                   "observed_at_start": false, "prior": {"mean": [0, 0], "covariance": [[1, 0], [0, 1]]}}]})json"_j;
  scenario["controllers"] = controllers;
  return scenario;
}

TEST_CASE("every controller's output becomes the nearest action") {
  Json scenario = two_sensors(R"(["zero", "random", "heuristic",
      {"type": "prescribed", "controls": "1.6 + 0.3*k"}, {"type": "prescribed", "label": "far", "controls": "1 + k"}])"_j);
  scenario["episodes"] = 2000;
  const Run run(scenario);
  CHECK(run.mean("zero", "control-cost") == 4);
  CHECK(run.mean("prescribed", "control-cost") == 1 + 1 + 9 + 9);
  CHECK_CONTAINS(run.outcome("far").why_failed(),
                 "is 4 at step 3, which lies beyond all the system's actions");
  CHECK(run.mean("heuristic", "control-cost") == 36);
  CHECK_NEAR(run.mean("random", "control-cost"), 20, 0.6);
  CHECK_NEAR(run.row("random", "control-cost").standard_error, 8 / std::sqrt(2000), 0.01);
}

TEST_CASE("with chosen states, controllers watch those and not the most uncertain") {
  const Run run(
      two_sensors(R"(["greedy-entropy", {"type": "greedy-entropy", "label": "greedy-a", "states": "a"},
      {"type": "neural", "label": "neural-a", "states": "a", "episodes": 20000, "restarts": 2},
      {"type": "neural", "label": "nested", "uncertainty": {"type": "renyi2", "states": "a"}, "episodes": 20000,
       "restarts": 2}])"_j));
  CHECK_NEAR(run.mean("greedy-entropy", "covariance-trace"), 1, 1e-12);
  CHECK_NEAR(run.mean("greedy-a", "covariance-trace"), 1.0 / 5, 1e-12);
  CHECK_NEAR(run.mean("neural-a", "covariance-trace"), 1.0 / 5, 0.02);
  CHECK(run.mean("nested", "covariance-trace") == run.mean("neural-a", "covariance-trace"));
  CHECK_CONTAINS(refusal(two_sensors(R"([{"type": "neural", "states": "c"}])"_j)),
                 "/controllers/0/states: the system has no state 'c'");
}

TEST_CASE("mistaken actions are refused") {
  const auto refused = [](const char* changes, const char* controllers = R"(["zero"])") {
    Json scenario = two_sensors(Json::parse(controllers));
    scenario["systems"][0].update(Json::parse(changes));
    return refusal(scenario);
  };
  CHECK(refused(R"({"controls": ["sensor", "gain"], "actions": [[1, "pi"], [3, 0]]})").empty());
  CHECK_CONTAINS(refused(R"({"controls": ["sensor", "gain"]})"), "/actions/0: must be a list of 2 values");
  CHECK_CONTAINS(refused(R"({"actions": [1, [2, 3]]})"), "/actions/1: has 2 formulas but needs 1");
  CHECK_CONTAINS(refused(R"({"actions": [1, 3, "6/2"]})"), "/actions/2: repeats an earlier action");
  CHECK_CONTAINS(refused("{}", R"([{"type": "heuristic", "candidates": 3}])"), "all of which are tried");
}

TEST_CASE("prescribed controls follow their formulas, by list or by name") {
  const auto scenario = [](const char* controls) {
    Json study = R"({"episodes": 3, "steps": 3, "filters": ["ekf"], "controllers": [{"type": "prescribed"}],
        "measures": [{"type": "control-cost", "gamma": [[1, 0], [0, 100]]}],
        "systems": [{"type": "equations", "states": ["x"], "controls": ["v", "a"], "max_control": 2, "dt": 0.5,
                     "next": ["x + v + a"], "Q": 1, "observe": ["x"], "R": 1, "prior": 1}]})"_j;
    study["controllers"][0]["controls"] = Json::parse(controls);
    return study;
  };
  for (const char* controls : {R"(["t", "k"])", R"({"a": "k", "v": "t"})"})
    CHECK_NEAR(Run(scenario(controls)).mean("prescribed", "control-cost"), 0.25 + 1 + 100 * (1 + 4), 1e-9);
  CHECK_CONTAINS(refusal(scenario(R"({"v": 1, "b": 1})")), "each of the system's controls: v, a");
  CHECK_CONTAINS(refusal(scenario(R"(["x", 1])")), "/controllers/0/controls/0: ");
  CHECK_CONTAINS(Run(scenario(R"([0, "2*k"])")).outcome("prescribed").why_failed(),
                 "a = 2*k is 4 at step 2, which passes the system's bound of 2");
}

TEST_CASE("large units of control do not make the network stand still") {
  const Run run(R"json({"episodes": 500, "steps": 8, "filters": ["ekf"], "measures": ["renyi2"],
      "systems": [{"type": "equations", "states": ["x", "y"], "controls": ["u", "v"], "max_control": 50,
                   "next": ["x - u", "y - v"], "Q": [[25, 0], [0, 25]], "observe": ["atan2(y, x)"], "R": 4e-4,
                   "prior": {"mean": [1500, 0], "covariance": [[1e4, 0], [0, 1e4]]}}],
      "controllers": ["heuristic", {"type": "neural", "episodes": 40000, "restarts": 4, "fallback": false}]})json"_j);
  CHECK(run.mean("neural", "renyi2") < run.mean("heuristic", "renyi2") + 0.1);  // standing still loses 0.8
}

}  // namespace
}  // namespace filterbench::testing
