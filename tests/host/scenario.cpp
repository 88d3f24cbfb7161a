#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

Json small_study(const Json& changes) {
  Json document =
      R"({"episodes": 3, "steps": 2, "systems": ["circle-localization"], "filters": ["ekf"], "measures": ["rmse"]})"_j;
  document.update(changes);
  return document;
}

TEST_CASE("sweeps multiply cells and extend their labels") {
  const Run run(small_study(R"({"systems": ["bimodal-parameter"], "filters": [
      {"type": "bootstrap", "label": "pf", "particles": {"sweep": [10, 20]}, "threshold": {"sweep": [0.5, 1]}},
      {"type": "fpf", "particles": 20, "gain": {"type": "kernel", "epsilon": {"sweep": [0.1]}}}]})"_j));
  std::vector<std::string> labels;
  for (const auto& cell : run.plan.cells) labels.push_back(cell->labels[1]);
  CHECK(labels == std::vector<std::string>{"pf[particles=10,threshold=0.5]", "pf[particles=10,threshold=1]",
                                           "pf[particles=20,threshold=0.5]", "pf[particles=20,threshold=1]",
                                           "fpf[gain.epsilon=0.1]"});
  const Run again(run.plan.resolved);
  CHECK(again.mean("fpf[gain.epsilon=0.1]", "rmse") == run.mean("fpf[gain.epsilon=0.1]", "rmse"));
}

TEST_CASE("every fault is listed, with its pointer and a remedy") {
  const std::string message = refusal(small_study(R"({"episods": 5, "seed": -1, "controllers": "zero",
      "systems": ["circle-localisation",
                  {"type": "linear-gaussian", "label": "a", "F": [[1, 0], [0]], "Q": [[1, 2], [2, 1]], "R": [[1, 0], [0.5, 1]]},
                  {"type": "linear-gaussian", "label": "b", "H": [[1, 0]], "Q": [[1, 0], [0, 1]], "R": 0},
                  {"type": "linear-gaussian", "label": "c", "prior": {"weights": [0.5, 0.2], "means": [0, 1], "covariances": [1, -1]}},
                  "bearing-only"],
      "filters": ["ekf", "ekf", {"type": "gsf", "component": 3}, {"type": "bootstrap", "particles": {"sweep": [10, 2.5]}},
                  {"type": "fpf", "gain": {"type": "rkhs", "variant": "half"}}, {"type": "fpf", "label": "f", "gain": "bellman"}, 7],
      "measures": [{"type": "mse", "states": ["z"]}, "gain-error"]})"_j));
  for (const char* fault :
       {"/episods: unknown key; did you mean 'episodes'?",
        "/seed: must be an integer from 0",
        "/controllers: must be a list",
        "/systems/0: there is no system 'circle-localisation'; did you mean 'circle-localization'?",
        "/systems/1/F/1: has 1 entries",
        "/systems/1/Q: is not a covariance: it is not positive semidefinite",
        "/systems/1/R: is not a covariance: it is not symmetric",
        "/systems/2/H: has 2 columns but needs 1",
        "/systems/2/Q: has 2 coordinates but needs 1",
        "/systems/2/R: must be positive definite",
        "/systems/3/prior/weights: must be at least 0 and sum to 1",
        "/systems/3/prior/covariances/1: is not a covariance",
        "/filters/1: repeats the label 'ekf'",
        "/filters/2/component: unknown key; did you mean 'components'?",
        "/filters/3/particles/sweep/1: must be an integer",
        "/filters/4/gain/variant: must be one of",
        "/filters/5/gain: bellman needs the true density",
        "/filters/6: must be a plugin's name",
        "/measures/0/states: the system has no state 'z'; its states are x, y",
        "/measures/1: gain-error belongs to the other kind of study"}) {
    CAPTURE(fault);
    CHECK_CONTAINS(message, fault);
  }
}

TEST_CASE("impossible pairings are refused with their reason") {
  CHECK_CONTAINS(refusal(small_study(R"({"filters": ["thrower"], "measures": ["log-likelihood"]})"_j)),
                 "thrower computes no likelihood");
  CHECK_CONTAINS(refusal(small_study(R"({"burn_in": 3})"_j)), "/burn_in: of 3 leaves none");
  CHECK_CONTAINS(refusal(small_study(R"({"referee": {"type": "grid", "points": {"sweep": [32]}}})"_j)),
                 "/referee: cannot hold a sweep");
  const Json recorded = small_study(
      R"({"systems": ["compass"], "measures": [{"type": "nll", "states": ["rate"]}], "data": {"observations": ["y"], "truth": {"headin": "y"}}})"_j);
  const std::string message = refusal(recorded, "y\n1");
  CHECK_CONTAINS(message, "/data/observations: names 1 columns, but compass needs 2");
  CHECK_CONTAINS(message, "/data/truth/headin: compass has no such state; did you mean 'heading'?");
  Json partial = recorded;
  partial["data"] = R"({"observations": ["y", "z"], "truth": {"heading": "h"}})"_j;
  CHECK_CONTAINS(refusal(partial, "y,z,h\n1,1,1"), "/measures/0: nll needs the truth of state rate");
}

TEST_CASE("expectations are met or missed as stated") {
  const auto verdict = [](const char* conditions) {
    Json expectation = Json::parse(conditions);
    expectation.update({{"controller", "zero"}, {"measure", "control-cost"}});
    const Run run(
        small_study({{"controllers", {"zero", "random"}},
                     {"measures", R"(["control-cost", {"type": "control-cost", "label": "other-cost"}])"_j},
                     {"expect", Json::array({expectation})}}));
    host::Faults faults;
    return judge(run.scenario.expectations, run.summary, run.plan.columns, faults).at(0).met;
  };
  CHECK(verdict(R"({"value": 0.1, "tolerance": 0.1})"));
  CHECK_FALSE(verdict(R"({"value": 0.1, "tolerance": 0.09})"));
  CHECK(verdict(R"({"value": 0.1, "sigmas": 2, "stderr": 0.06})"));
  CHECK_FALSE(verdict(R"({"value": 0.1, "sigmas": 2, "stderr": 0.04})"));
  CHECK(verdict(R"({"at_most": 0, "statistic": "median"})"));
  CHECK_FALSE(verdict(R"({"at_most": -0.1})"));
  CHECK_FALSE(verdict(R"({"at_least": 0.1})"));
  CHECK(verdict(R"({"less_than": {"controller": "random"}})"));
  CHECK_FALSE(verdict(R"({"less_than": {"measure": "other-cost"}})"));
  CHECK_FALSE(verdict(R"({"near": {"controller": "random"}, "tolerance": 1e-6})"));
  CHECK_CONTAINS(
      refusal(small_study(R"({"expect": [{"filter": "ukf", "measure": "rmse", "at_most": 1}]})"_j)),
      "/expect/0/filter: 'ukf' matches no cell");
  CHECK_CONTAINS(refusal(small_study(R"({"expect": [{"measure": "rmse"}]})"_j)), "/expect/0: checks nothing");
}

TEST_CASE("the letter case of a plugin's type makes no difference") {
  const Run run(
      R"({"episodes": 5, "steps": 2, "systems": ["Pendulum"], "filters": ["EKF", "ekf"], "measures": ["MSE"]})"_j);
  CHECK(run.mean("EKF", "MSE") == run.mean("ekf", "MSE"));
}

TEST_CASE("each filter of a list has its own model, which changes that of the filter that holds it") {
  const Scratch scratch;
  scratch.write("second", "1");
  Json scenario =
      R"({"episodes": 20, "steps": 5, "systems": ["linear-gaussian"], "measures": ["nll"], "filters": [
      {"type": "chooser", "model": {"R": 3}, "filters": ["ukf", {"type": "ekf", "model": {"Q": {"sweep": [2, 5]}}}]},
      {"type": "ekf", "model": {"R": 3, "Q": {"sweep": [2, 5]}}}]})"_j;
  scenario["filters"][0]["choice"] = scratch.path("second");
  const Run run(scenario);
  CHECK(run.mean("chooser[filters.1.model.Q=2]", "nll") == run.mean("ekf[model.Q=2]", "nll"));
  CHECK(run.mean("chooser[filters.1.model.Q=5]", "nll") == run.mean("ekf[model.Q=5]", "nll"));
  CHECK(run.mean("ekf[model.Q=2]", "nll") != run.mean("ekf[model.Q=5]", "nll"));
  CHECK(Run(run.plan.resolved).summary[0].mean == run.summary[0].mean);

  scenario["filters"][0]["filters"] = R"(["ekf", "efk"])"_j;
  CHECK_CONTAINS(refusal(scenario), "/filters/0/filters/1: there is no filter 'efk'");
  scenario["filters"][0]["filters"] = "ekf";
  CHECK_CONTAINS(refusal(scenario), "/filters/0/filters: must be a list of filters");
}

TEST_CASE(
    "a plugin that declares its files is known by those alone, and a worker refuses one that has changed") {
  const Scratch scratch;
  host::Faults faults;
  const auto plan = [&] {
    return plan_study(read_scenario(R"({"episodes": 1, "systems": ["linear-gaussian"], "filters": [
        {"type": "chooser", "filters": ["ekf", "ukf"], "choice": "number", "remark": "notes"}]})"_j,
                                    scratch.path(""), faults),
                      registry(), faults);
  };
  scratch.write("number", "0");
  scratch.write("notes", "some");
  const host::Plan first = plan();
  scratch.write("notes", "others");
  CHECK(plan().fingerprint == first.fingerprint);
  CHECK(host::execute(first, {}).outcomes[0].error.empty());
  scratch.write("number", "1");
  CHECK(plan().fingerprint != first.fingerprint);
  const host::Execution late = host::execute(first, {});
  CHECK_CONTAINS(late.outcomes[0].error, "/filters/0/choice: its file has changed");
  std::filesystem::remove(scratch.path("number"));
  plan();
  REQUIRE(faults.count() == 1);
  CHECK_CONTAINS(faults.all()[0].problem, "there is no file " + scratch.path("number"));
}

}  // namespace
}  // namespace filterbench::testing
