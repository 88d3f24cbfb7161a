// Ensembles of far fewer members than states and channels.
#include <Eigen/Dense>

#include "filterbench/eigen.hpp"
#include "support/checks.hpp"
#include "support/program.hpp"

namespace filterbench::testing {
namespace {

struct EnsembleMoments {
  Eigen::VectorXd mean;
  Eigen::MatrixXd anomalies, covariance;

  explicit EnsembleMoments(const Points& members)
      : mean(as_matrix(members.x).rowwise().mean()),
        anomalies(as_matrix(members.x).colwise() - mean),
        covariance(anomalies * anomalies.transpose() / (members.x.columns - 1)) {}
};

TEST_CASE("an update in the space of the members is the Kalman filter's on their moments") {
  constexpr int n = 120, members = 9;
  constexpr double variance = 0.004;
  const Rig rig({{"type", "lorenz96"}, {"states", n}, {"observation_variance", variance}});
  Buffer y(n, 1), log_likelihood(1, 1);
  for (int i = 0; i < n; ++i) y.block()(i, 0) = (i == 0 ? 1 : 0) + 0.1 * std::sin(i * i);
  const std::vector<int> present = indices(n);

  for (Json choice : R"([{"type": "etkf"}, {"type": "etkf", "rotate": true}, {"type": "enkf"}])"_j) {
    INFO(choice.dump());
    choice["members"] = members;
    const auto filter = rig.build<Filter>(host::Kind::filter, choice);
    filter->start(1, Random(1));
    const EnsembleMoments prior(filter->belief().points[0]);
    const Eigen::MatrixXd spread = prior.covariance + variance * Eigen::MatrixXd::Identity(n, n),
                          inverse = spread.inverse(), gain = prior.covariance * inverse,
                          covariance = prior.covariance - gain * prior.covariance;
    const Eigen::VectorXd innovation = as_matrix(y.block()).col(0) - prior.mean;

    // Perturbed observations give the covariance only on average.
    const int draws = choice["type"] == "enkf" ? 400 : 1;
    Eigen::MatrixXd average = Eigen::MatrixXd::Zero(n, n);
    for (int draw = 0; draw < draws; ++draw) {
      filter->start(1, Random(1));
      filter->update({}, {y.block(), present}, Random(2 + draw), log_likelihood.block());
      average += EnsembleMoments(filter->belief().points[0]).covariance / draws;
    }
    const EnsembleMoments posterior(filter->belief().points[0]);
    CHECK((posterior.mean - prior.mean - gain * innovation).norm() < 1e-12);
    CHECK((average - covariance).norm() / covariance.norm() < (draws > 1 ? 0.1 : 1e-12));
    CHECK_NEAR(log_likelihood.block()(0, 0),
               -0.5 * (innovation.dot(inverse * innovation) + std::log((2 * pi * spread).determinant())),
               1e-8);
  }
}

TEST_CASE("10,000 states run with the default measures and the report, in processes of under 100 MB") {
  const Scratch scratch;
  scratch.write("s.json", R"({"episodes": 2, "steps": 20, "systems": [{"type": "lorenz96", "states": 10000}],
      "filters": [{"type": "enkf", "members": 20}, {"type": "etkf", "members": 20}, "ekf", "ukf", "ckf", "gsf", "fpf", "bootstrap"]})");
  const Execution run = execute(scratch, "run s.json --out out --memory-limit 100");
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.errors, "the default measures leave out renyi2, nll and lost");
  CHECK(Json::parse(bytes_of(scratch.path("out/run.json")))["inapplicable"].size() == 6);
  CHECK(bytes_of(scratch.path("out/traces.jsonl")).size() < 10000000);
}

TEST_CASE("thousands of states do not make a right ensemble diverged, and a wrong one still is") {
  const Run run(R"({"episodes": 4, "steps": 10, "measures": ["rmse"],
      "systems": [{"type": "equations", "states": ["x[3000]"], "next": 0, "Q": {"diagonal": 1}, "observe": "x[0]", "R": 1e6, "prior": {"diagonal": 1}}],
      "filters": [{"type": "etkf", "members": 20}, {"type": "etkf", "label": "narrow", "members": 20, "model": {"Q": {"diagonal": {"x[7]": 0.001}}}}]})"_j);
  CHECK(run.outcome("etkf").diverged == 0);
  CHECK(run.outcome("narrow").diverged == 4);
}

TEST_CASE("a measure that needs a full matrix takes a part of a large state, and refuses the whole") {
  Json scenario =
      R"({"episodes": 1, "steps": 1, "systems": [{"type": "lorenz96", "states": 1001}], "filters": [{"type": "etkf", "members": 20}]})"_j;
  for (const char* measure : {"nll", "nees", "lost", "shannon", "mode-rmse", "cramer-rao-mse"}) {
    scenario["measures"] = {measure};
    CHECK_CONTAINS(refusal(scenario), "needs a full matrix over its 1001 states, and the limit is 1000");
  }
  scenario["measures"] = R"([{"type": "nees", "states": ["x1", "x1001"]}, "crps", "state-cost"])"_j;
  CHECK(Run(scenario).outcomes[0].why_failed().empty());
}

TEST_CASE("no default measure fails an ensemble that has no density") {
  const Run run(
      R"({"episodes": 2, "steps": 3, "systems": ["lorenz96"], "filters": [{"type": "enkf", "members": 40}]})"_j);
  CHECK(run.outcomes[0].why_failed().empty());
  CHECK(run.cells[0].find("nll") < 0);
  CHECK(run.objective.measure == "rmse");
}

}  // namespace
}  // namespace filterbench::testing
