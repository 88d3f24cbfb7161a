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

}  // namespace
}  // namespace filterbench::testing
