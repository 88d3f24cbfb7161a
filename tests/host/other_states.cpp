// Filters whose model has other coordinates than the truth.
#include <Eigen/Dense>

#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

const Json
    moving =
        R"({"type": "equations", "label": "moving", "states": ["x", "v"], "next": ["x + v", "0.9*v"], "observe": ["x"],
    "Q": [[0.1, 0], [0, 0.2]], "R": 0.5, "prior": [[1, 0.3], [0.3, 2]]})"_j,
    still =
        R"({"type": "equations", "states": ["x"], "next": ["x"], "observe": ["x"], "Q": 1, "R": 0.5, "prior": 1})"_j,
    biased =
        R"({"type": "equations", "states": ["bias", "v", "x"], "next": ["bias", "0.9*v", "x + v"], "observe": ["x + bias"],
    "Q": [[0, 0, 0], [0, 0.2, 0], [0, 0, 0.1]], "R": 0.5, "prior": [[0.4, 0, 0], [0, 2, 0.3], [0, 0.3, 1]]})"_j;

Json assuming(const Json& model, const std::string& label, const std::string& type = "ekf") {
  return {{"type", type}, {"label", label}, {"model", model}};
}

Json on_moving(const Json& filters, const Json& measures) {
  return {{"episodes", 20},
          {"steps", 6},
          {"systems", Json::array({moving})},
          {"filters", filters},
          {"measures", measures}};
}

TEST_CASE("an augmented model is scored on the true states, as a Kalman filter written out says") {
  const std::array y{0.7, 1.9, 2.4};
  Eigen::Matrix3d f, p;
  f << 1, 0, 0, 0, 0.9, 0, 0, 1, 1;
  p << 0.4, 0, 0, 0, 2, 0.3, 0, 0.3, 1;
  const Eigen::Vector3d h(1, 0, 1);
  Eigen::Vector3d mean = Eigen::Vector3d::Zero();
  for (std::size_t k = 0; k < y.size(); ++k) {
    if (k > 0)
      mean = f * mean, p = f * p * f.transpose() + Eigen::Matrix3d(Eigen::Vector3d(0, 0.2, 0.1).asDiagonal());
    const Eigen::Vector3d gain = p * h / (h.dot(p * h) + 0.5);
    mean += gain * (y[k] - h.dot(mean));
    p -= gain * (h.transpose() * p);
  }
  const Eigen::Vector2d error = mean.tail<2>() - Eigen::Vector2d(0.5, 2);
  const Eigen::Matrix2d marginal = p.bottomRightCorner<2, 2>();
  const double distance = error.dot(marginal.inverse() * error);

  Json scenario = on_moving({assuming(biased, "kalman"), assuming(biased, "particles", "bootstrap")},
                            {"mse", "nees", "nll"});
  scenario["filters"][1].update({{"particles", 50000}, {"jitter", 0}});
  scenario.update(R"({"replicates": 1, "data": {"observations": ["y"], "truth": {"x": "x", "v": "v"}}})"_j);
  const Run run(scenario, "y,x,v\n0.7,,\n1.9,,\n2.4,2,0.5\n");
  for (const auto& [label, tolerance] : {std::pair{"kalman", 1e-12}, {"particles", 0.03}}) {
    CHECK_NEAR(run.mean(label, "mse"), error.squaredNorm(), tolerance);
    CHECK_NEAR(run.mean(label, "nees"), distance / 2, tolerance);
    CHECK_NEAR(run.mean(label, "nll"),
               bits_per_nat * (log_two_pi + 0.5 * (std::log(marginal.determinant()) + distance)),
               2 * tolerance);
  }
  // Its estimates are of its own states.
  const host::Trace& trace = run.outcome("kalman").traces.at(0);
  CHECK(run.cells[0].states.names[0] == "bias");
  CHECK_NEAR(trace.mean.block()(0, 2), mean[0], 1e-12);
  CHECK_NEAR(trace.sd.block()(0, 2), std::sqrt(p(0, 0)), 1e-12);
  CHECK(std::isnan(trace.truth.block()(0, 2)));
  CHECK(trace.truth.block()(2, 2) == 2);
}

TEST_CASE("beside a simpler model every filter is scored on the states that all have") {
  const Json measures{"rmse", "nees", "renyi2", "cramer-rao-mse", "wasserstein"};
  Json scenario = on_moving({"ekf", assuming(still, "still")}, measures),
       chosen = on_moving({"ekf"}, Json::array());
  for (const Json& type : measures) chosen["measures"].push_back({{"type", type}, {"states", {"x"}}});
  scenario["measures"].push_back("state-cost");
  chosen["measures"].push_back("state-cost");
  scenario["referee"] = chosen["referee"] = assuming(biased, "referee");
  const Run run(scenario), alone(chosen);
  for (const char* measure :
       {"rmse", "nees", "renyi2", "cramer-rao-mse", "wasserstein", "referee-rmse", "state-cost"}) {
    INFO(std::string(measure));
    CHECK_NEAR(run.mean("ekf", measure), alone.mean("ekf", measure), 1e-12);
  }

  // The simpler model is the whole one with a velocity that is known to be 0.
  chosen["filters"] = {assuming(R"({"Q": [[1, 0], [0, 0]], "prior": [[1, 0], [0, 0]]})"_j, "still")};
  const Run equivalent(chosen);
  for (const char* measure : {"rmse", "nees", "renyi2", "wasserstein"})
    CHECK_NEAR(run.mean("still", measure), equivalent.mean("still", measure), 1e-9);
}

TEST_CASE("the run says which states it scores, and the gate compares only the same") {
  const Scratch scratch;
  scratch.write("one.json", on_moving({"ekf"}, {"rmse"}).dump());
  scratch.write("all.json",
                on_moving({assuming(biased, "biased"), assuming(still, "still"), "ekf"}, {"rmse"}).dump());
  CHECK(execute(scratch, "run one.json --out one --no-report").status == 0);
  const Execution all = execute(scratch, "run all.json --out all");
  CHECK(all.status == 0);
  CHECK_CONTAINS(all.errors, "note: on moving, every filter is scored on x alone");
  CHECK_CONTAINS(all.out, "On moving the beliefs are scored on x");
  CHECK_CONTAINS(execute(scratch, "check one all").out, "models share other states");
}

TEST_CASE("a model that lacks a measure's state is left out, and takes no state from the others") {
  const Run run(
      on_moving({"ekf", assuming(still, "still")}, R"(["mse", {"type": "rmse", "states": ["v"]}])"_j));
  REQUIRE(run.inapplicable.size() == 1);
  CHECK_CONTAINS(run.inapplicable[0].reason,
                 "the model of still has no state v, which the measure rmse scores");
  CHECK(run.mean("ekf", "mse") == Run(on_moving({"ekf"}, {"mse"})).mean("ekf", "mse"));
}

TEST_CASE("states match by position only if they share no name, and must be of the same kind") {
  Json model = moving;
  model.update(R"({"states": ["p", "q"], "next": ["p + q", "0.9*q"], "observe": ["p"]})"_j);
  const Run run(on_moving({"ekf", assuming(model, "renamed")}, {"mse"}));
  CHECK(run.mean("renamed", "mse") == run.mean("ekf", "mse"));

  const auto refusal_of = [](const Json& other, const std::string& type = "ekf") {
    return refusal(on_moving(Json::array({assuming(other, "other", type)}), {"mse"}));
  };
  CHECK_CONTAINS(refusal_of({{"angles", {"x"}}}), "/filters/0/model: its state x is an angle of period 6.28");
  CHECK_CONTAINS(refusal_of("linear-gaussian"), "/filters/0/model: has no state of the truth's");
  CHECK_CONTAINS(refusal_of(R"({"states": ["v", "x"], "next": ["0.9*v", "x + v"]})"_j, "grid"),
                 "in the truth's order");
}

TEST_CASE("a model inherits each entry by name, whatever its states and their order") {
  const auto same_scores = [](const Json& truth, const Json& changes, const Json& whole) {
    INFO(changes.dump());
    Json scenario =
        on_moving({assuming(changes, "changed"), assuming(whole, "whole")}, {"mse", "nll", "log-likelihood"});
    scenario["systems"][0] = truth;
    const Run run(scenario);
    for (const char* measure : {"mse", "nll", "log-likelihood"})
      CHECK_NEAR(run.mean("changed", measure), run.mean("whole", measure), 1e-10);
  };
  const auto but = [](Json system, const Json& changes) { return system.update(changes), system; };
  same_scores(moving, R"({"states": ["v", "x"]})"_j, moving);
  same_scores(moving, R"({"next": {"v": "0.5*v"}, "Q": {"diagonal": {"x": 3}}})"_j,
              but(moving, R"({"next": ["x + v", "0.5*v"], "Q": [[3, 0], [0, 0.2]]})"_j));
  same_scores(moving, R"({"states": ["x"], "next": {"x": "x"}})"_j, but(still, {{"Q", 0.1}}));

  const Json named = but(
      moving, R"({"next": {"x": "x + v", "v": "0.9*v"}, "units": {"v": "m/s"}, "scored_states": ["x", "v"],
      "prior": {"mean": [1, 2], "covariance": {"diagonal": [3, 4]}}})"_j);
  same_scores(named, R"({"states": ["x"], "next": {"x": "x"}})"_j,
              but(still, R"({"Q": 0.1, "prior": {"mean": 1, "covariance": 3}})"_j));
  same_scores(
      named,
      R"({"states": ["bias", "v", "x"], "next": {"bias": "bias"}, "observe": ["x + bias"], "Q": {"diagonal": {"bias": 0}},
      "prior": {"mean": {"bias": 5}, "covariance": {"diagonal": {"bias": 0.4}}}})"_j,
      but(biased, R"({"prior": {"mean": [5, 2, 1], "covariance": {"diagonal": [0.4, 4, 3]}}})"_j));

  const Json vectors =
      R"({"type": "equations", "states": ["p[2]", "s"], "channels": ["near", "far"], "next": ["p[1]", "0.5*p[0]", "s"],
      "observe": ["p[0] + s", "p[1]"], "Q": {"diagonal": [[1, 2], 3]}, "R": [[1, 0.5], [0.5, 2]],
      "prior": {"weights": [0.5, 0.5], "means": [[1, 2, 3], 0], "covariances": [[[1, 0, 0.5], [0, 2, 0], [0.5, 0, 3]], {"diagonal": "2*dt"}]}})"_j;
  same_scores(vectors, R"({"states": ["s", "p[2]"], "channels": ["far", "near"]})"_j, vectors);
}

TEST_CASE("what cannot be inherited by name is refused, with its origin") {
  const auto refusal_of = [](const Json& of_truth, const Json& changes) {
    Json scenario = on_moving(Json::array({assuming(changes, "other")}), {"mse"});
    scenario["systems"][0].update(of_truth);
    return refusal(scenario);
  };
  const Json none = Json::object();
  CHECK_CONTAINS(refusal_of(none, R"({"states": ["x"]})"_j),
                 "/model/next/x: as inherited from moving, character 5: there is no 'v'");
  CHECK_CONTAINS(refusal_of(none, R"({"states": ["x", "v", "bias"]})"_j),
                 "/model/prior: cannot be inherited from moving for other states, since its matrix has no "
                 "row for 'bias'");
  CHECK_CONTAINS(refusal_of({{"next", "[x + v, v]"}}, R"({"states": ["v", "x"]})"_j),
                 "/model/next/v: as inherited from moving, is a vector of 2");
}

TEST_CASE("a measure that is listed twice is labelled by its states") {
  const Run run(
      on_moving({"ekf"}, R"(["mse", {"type": "mse", "states": ["x"]}, {"type": "mse", "states": "v"}])"_j));
  CHECK_NEAR(run.mean("ekf", "mse[x]") + run.mean("ekf", "mse[v]"), run.mean("ekf", "mse"), 1e-12);
}

TEST_CASE("a model's misspelt constant is refused") {
  CHECK_CONTAINS(
      refusal(R"({"systems": [{"type": "equations", "states": ["x"], "constants": {"gain": 2}, "next": ["x"],
      "observe": ["gain*x"], "Q": 1, "R": 1, "prior": 1}], "filters": [{"type": "ekf", "model": {"constants": {"Gain": 3}}}]})"_j),
      "/model/constants/Gain: is used by no formula");
}

TEST_CASE("a rotation is scored wherever it lies among a model's states") {
  Json scenario = R"json({"episodes": 20, "steps": 5, "measures": ["mse", "nees"],
    "systems": [{"type": "equations", "states": ["q", "idle"], "rotations": ["q"], "next": {"q": "q*rotation([0.3, 0, 1])", "idle": "idle"},
      "observe": {"up": "rotate(inverse(q), [0, 0, 1])"}, "Q": {"diagonal": 0.01}, "R": {"diagonal": 0.1}, "prior": {"diagonal": 0.05}}],
    "filters": ["ekf", {"type": "ekf", "label": "shifted"}]})json"_j;
  Json& model = scenario["filters"][1]["model"] = scenario["systems"][0];
  model.merge_patch(R"({"states": ["spare[2]", "q"], "next": {"idle": null, "spare": "spare"}})"_j);
  const Run run(scenario);
  CHECK(run.cells[0].shared_states.size() == 3);
  for (const char* measure : {"mse", "nees"})
    CHECK_NEAR(run.mean("shifted", measure), run.mean("ekf", measure), 1e-9);
}

TEST_CASE("a model with every list in another order filters and steers as the truth's own") {
  Json scenario = R"json({"episodes": 40, "steps": 4, "measures": ["mse", "nll", "control-cost"],
    "systems": [{"type": "equations", "states": ["x", "y"], "controls": ["u", "w"], "channels": ["far", "side"],
      "known": {"a": "3 + k", "b": "-2"}, "max_control": [1, 0.3], "next": ["x + u", "0.8*y + w*x"],
      "observe": ["hypot(x - a, y - b)", "y*x"], "Q": [[0.1, 0], [0, 0.3]], "R": [[0.2, 0], [0, 2]], "prior": [[1, 0], [0, 0.5]]}],
    "filters": ["ekf", {"type": "ekf", "label": "reversed", "model": {"type": "equations", "states": ["y", "x"], "controls": ["w", "u"],
      "channels": ["side", "far"], "known": {"b": "0", "a": "0"}, "max_control": [0.3, 1], "next": ["0.8*y + w*x", "x + u"],
      "observe": ["y*x", "hypot(x - a, y - b)"], "Q": [[0.3, 0], [0, 0.1]], "R": [[2, 0], [0, 0.2]], "prior": [[0.5, 0], [0, 1]]}}],
    "controllers": ["heuristic"]})json"_j;
  const Run run(scenario);
  for (const char* measure : {"mse", "nll", "control-cost"})
    CHECK_NEAR(run.mean("reversed", measure), run.mean("ekf", measure), 1e-9);

  scenario["data"] = R"({"observations": ["far", "side"], "controls": ["u", "w"], "known": ["a", "b"]})"_j;
  scenario["measures"] = {"log-likelihood", "covariance-trace"};
  const Run replay(scenario, "far,side,u,w,a,b\n3,,1,0.1,3,-2\n,0.5,-1,0.2,4,-2\n5,1,0,0,5,-1\n");
  for (const char* measure : {"log-likelihood", "covariance-trace"})
    CHECK_NEAR(replay.mean("reversed", measure), replay.mean("ekf", measure), 1e-12);
}

}  // namespace
}  // namespace filterbench::testing
