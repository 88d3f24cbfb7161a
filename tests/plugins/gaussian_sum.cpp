#include "support/beliefs.hpp"
#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

/// The largest difference between two cells' scores at the last step.
double gap_between(const Run& run, const std::string& first, const std::string& second, std::size_t measure) {
  return largest_gap(run.outcome(first).measures[measure].final, run.outcome(second).measures[measure].final);
}

TEST_CASE("with mixture noise the Gaussian sum is exact while its budget lasts, and close once it merges") {
  const Run run(R"({"episodes": 100, "steps": 3, "measures": ["log-likelihood", "mse", "renyi2", "nll"],
      "filters": [{"type": "gsf", "label": "exact", "budget": 128}, "gsf", "ekf", {"type": "grid", "points": 2048},
                  {"type": "bootstrap", "particles": 20000}],
      "systems": [{"type": "linear-gaussian", "F": 0.9, "Q": {"weights": [0.5, 0.5], "means": [-1, 1], "covariances": [0.1, 0.2]},
                   "R": {"weights": [0.8, 0.2], "means": [0, 1], "covariances": [0.3, 25]}}]})"_j);
  for (std::size_t m = 0; m < 3; ++m) CHECK(gap_between(run, "exact", "grid", m) < 1e-5);
  CHECK(gap_between(run, "exact", "gsf", 0) < 0.01);
  CHECK_NEAR(run.mean("gsf", "nll"), run.mean("exact", "nll"), 0.01);
  CHECK_NEAR(run.mean("bootstrap", "log-likelihood"), run.mean("exact", "log-likelihood"), 0.01);
  CHECK(run.mean("ekf", "nll") > run.mean("gsf", "nll") + 0.3);
}

TEST_CASE("fitting, splitting and merging keep the mean and covariance") {
  // With nothing observed, every filter must carry the moments that the EKF does.
  const Run run(R"({"measures": ["covariance-trace", "mse", "nees"], "episodes": 3, "steps": 4,
      "filters": ["ekf", {"type": "gsf", "components": {"sweep": [1, 2, 7, 40]}, "split_sd": [0.5, 1]}],
      "systems": [{"type": "linear-gaussian", "F": [[1, 0.5], [-0.2, 0.9]], "H": [[0, 0]],
                   "prior": {"weights": [0.5, 0.3, 0.2], "means": [[0, 0], [3, 1], [-2, 4]],
                             "covariances": [[[1, 0.5], [0.5, 2]], [[1, 0], [0, 0]], [[3, -1], [-1, 1]]]}}]})"_j);
  for (std::size_t cell = 1; cell < run.outcomes.size(); ++cell) {
    for (std::size_t m = 0; m < 3; ++m)
      CHECK(largest_gap(run.outcomes[cell].measures[m].time, run.outcomes[0].measures[m].time) < 1e-9);
  }
}

TEST_CASE("a fitted prior has the components asked for, narrower, with nearly the prior's density") {
  const Rig rig(R"({"type": "linear-gaussian", "F": [[1, 0], [0, 1]], "prior": [[4, 1], [1, 1]]})"_j);
  const auto nll = rig.build<Measure>(host::Kind::measure, "nll");
  const HandMadeBelief exact(rig.system->description().prior);
  for (const int components : {23, 100}) {
    const auto filter = rig.build<Filter>(host::Kind::filter, {{"type", "gsf"}, {"components", components}});
    filter->start(1, Random(0));
    const Mixture mixture = filter->belief().mixture;
    CHECK(mixture.components() == components);
    CHECK(std::ranges::min(row_of(mixture.log_weights(), 0)) > -infinity);
    CHECK(std::ranges::max(row_of(mixture.factors(), 0)) < 4 * 2 / std::sqrt(components));
    for (const std::vector<double>& x : {std::vector{0.0, 0.0}, {1.0, -1.0}, {-4.0, -1.0}}) {
      CHECK_NEAR(score_of(*nll, filter->belief(), x), score_of(*nll, exact.belief, x), 0.2);
    }
  }
}

TEST_CASE("splitting rescues a Gaussian sum whose components are too wide") {
  const Run run(R"({"episodes": 400, "controllers": ["random"], "measures": ["nll", "lost"],
      "filters": [{"type": "gsf", "label": "wide", "components": 12},
                  {"type": "gsf", "label": "split", "components": 12, "budget": 24, "split_sd": 0.03}, "grid"],
      "systems": [{"type": "circle-localization", "process_sd": 0.2}]})"_j);

  CHECK(run.mean("split", "nll") < run.mean("grid", "nll") + 0.4);
  CHECK(run.mean("wide", "nll") > run.mean("grid", "nll") + 4);
}

TEST_CASE("pruning drops light components and renormalises") {
  const Run run(
      R"({"episodes": 1, "steps": 0, "measures": ["covariance-trace"], "filters": [{"type": "gsf", "prune": {"sweep": [0.2, 0.05]}}],
      "systems": [{"type": "linear-gaussian", "H": 0, "prior": {"weights": [0.9, 0.1], "means": [0, 10], "covariances": [1, 1]}}]})"_j);
  CHECK_NEAR(run.mean("gsf[prune=0.2]", "covariance-trace"), 1, 1e-12);
  CHECK_NEAR(run.mean("gsf[prune=0.05]", "covariance-trace"), 10, 1e-12);
}

}  // namespace
}  // namespace filterbench::testing
