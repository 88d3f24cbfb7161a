#include "results/ranking.hpp"
#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

TEST_CASE("95% intervals cover a known mean and a known paired difference 93 to 97% of the time") {
  // With one observation of a standard normal, the gain k has the squared error (1 - k)^2 + k^2: 1/2 at k =
  // 1/2, and 5/8 for the filter that assumes R = 3.
  constexpr int experiments = 2000, episodes = 400;
  const Run run({{"episodes", experiments * episodes},
                 {"steps", 0},
                 {"systems", {"linear-gaussian"}},
                 {"measures", {"mse"}},
                 {"filters", R"(["ekf", {"type": "ekf", "label": "timid", "model": {"R": 3}}])"_j}});
  double means = 0, differences = 0;
  for (int i = 0; i < experiments; ++i) {
    const auto part = [&](const char* label) {
      return std::span(run.outcome(label).measures[0].final).subspan(i * episodes, episodes);
    };
    const host::Tally tally = host::Tally::of(part("ekf"));
    const host::Difference gap = host::paired(part("timid"), part("ekf"));
    means += abs(tally.mean - 0.5) <= host::critical_t(0.05, episodes - 1) * tally.standard_error() ? 1 : 0;
    differences += abs(gap.mean - 0.125) <= gap.margin(0.05) ? 1 : 0;
  }
  MESSAGE("coverage of means ", means / experiments, ", of differences ", differences / experiments);
  CHECK_NEAR(means / experiments, 0.95, 0.02);
  CHECK_NEAR(differences / experiments, 0.95, 0.02);
  CHECK_NEAR(host::critical_t(0.05, 9), 2.262157, 1e-6);
}

std::vector<std::pair<std::string, int>> ranks_of(const Run& run) {
  std::vector<std::pair<std::string, int>> ranks;
  const auto rankings = host::rank_cells(run);
  for (const host::Standing& standing : rankings[0].standings)
    ranks.emplace_back(run.cells[standing.cell].labels[1], standing.rank);
  std::ranges::sort(ranks);
  return ranks;
}

TEST_CASE("equal filters tie, a worse one ranks behind, and failing does not pay") {
  const Run run(
      R"({"episodes": 2000, "steps": 5, "systems": ["linear-gaussian"], "measures": ["renyi2", "mse"], "filters": ["ekf", "ukf",
      {"type": "ekf", "label": "smug", "model": {"Q": 0.3}}, {"type": "handicapped", "label": "fragile", "failures": true}]})"_j);
  CHECK(run.objective.measure == "mse");  // not the entropy, which the smug filter would win
  CHECK(run.mean("smug", "renyi2") < run.mean("ekf", "renyi2"));
  CHECK(ranks_of(run) ==
        std::vector<std::pair<std::string, int>>{{"ekf", 1}, {"fragile", 4}, {"smug", 3}, {"ukf", 1}});
}

TEST_CASE("among twelve equals, a false winner is named in at most 5% of studies") {
  constexpr int experiments = 400, cells = 12, episodes = 50;
  Json filters;
  for (int i = 0; i < cells; ++i) filters.push_back({{"type", "ekf"}, {"label", std::to_string(i)}});
  Run run({{"episodes", episodes},
           {"steps", 0},
           {"systems", {"linear-gaussian"}},
           {"measures", {"mse"}},
           {"filters", filters}});
  Buffer noise(cells, episodes);
  int false_orders = 0;
  for (int i = 0; i < experiments; ++i) {
    Random(i).normal(noise.block());
    for (int c = 0; c < cells; ++c)
      std::ranges::copy(row_of(noise.block(), c), run.outcomes[c].measures[0].time.begin());
    run.conclude();
    false_orders += host::rank_cells(run)[0].standings.back().rank > 1 ? 1 : 0;
  }
  CHECK(false_orders > 0);
  CHECK(false_orders <= experiments / 20);
}

TEST_CASE("overconfidence counts as divergence, and a light mode that holds the truth does not") {
  const Run run(
      R"({"episodes": 4000, "steps": 0, "measures": ["mse"], "filters": ["gsf", "bootstrap", {"type": "ekf", "model": {"prior": 1}}],
      "systems": [{"type": "linear-gaussian", "R": 1e6, "prior": {"weights": [0.98, 0.02], "means": [[0], [100]], "covariances": [1, 1]}}]})"_j);
  CHECK(run.outcome("gsf").diverged == 0);
  CHECK(run.outcome("bootstrap").diverged == 0);
  CHECK_NEAR(run.outcome("ekf").diverged, 80, 30);
}

TEST_CASE("tuning finds the true noise on episodes of its own, for each system") {
  const Json scenario =
      R"({"episodes": 500, "steps": 20, "measures": ["mse"], "systems": [{"type": "linear-gaussian", "Q": {"sweep": [0.1, 10]}}],
      "filters": [{"type": "ekf", "label": "tuned", "model": {"Q": {"tune": [0.01, 0.1, 1, 10, 100]}}}, "ekf"]})"_j;
  const Run run(scenario);
  CHECK(run.cells[0].tuned == "model.Q=0.1");
  CHECK(run.cells[2].tuned == "model.Q=10");
  CHECK(run.outcomes[0].measures[0].time == run.outcomes[1].measures[0].time);
  REQUIRE(run.tuning_scores.size() == 10);
  CHECK(run.tuning_scores[1].chosen);
  CHECK(run.tuning_scores[1].mean != run.summary[1].mean);
  CHECK_NEAR(run.tuning_scores[1].mean, run.summary[1].mean, 6 * run.summary[1].standard_error);
  CHECK(Run(run.resolved).cells[2].tuned == "model.Q=10");

  const Run gains(
      R"({"trials": 20, "particles": [200], "problems": ["mixture"], "gains": [{"type": "kernel", "epsilon": {"tune": [0.001, 0.1, 10]}}]})"_j);
  CHECK(gains.cells[0].tuned == "epsilon=0.1");
  CHECK_CONTAINS(
      refusal(R"({"systems": [{"type": "linear-gaussian", "Q": {"tune": [1]}}], "filters": ["ekf"]})"_j),
      "/systems/0: cannot be tuned");
  CHECK_CONTAINS(
      refusal(
          R"({"systems": ["linear-gaussian"], "filters": [{"type": "gsf", "components": {"tune": [1, 0]}}]})"_j),
      "/filters/0/components/tune/1: must be");
  CHECK_CONTAINS(refusal(R"({"systems": ["linear-gaussian"], "filters": ["ekf"], "objective": "rsme"})"_j),
                 "did you mean 'rmse'?");
}

TEST_CASE("a filter's model must fit the truth's shape") {
  CHECK_CONTAINS(
      refusal(
          R"({"systems": ["linear-gaussian"], "filters": [{"type": "ekf", "model": {"H": [[1], [1]], "R": [[1, 0], [0, 1]]}}]})"_j),
      "/filters/0/model: has 2, 0, 0 channels, controls and known inputs");
  CHECK_CONTAINS(
      refusal(R"({"systems": ["linear-gaussian"], "filters": [{"type": "ekf", "model": {"q": 2}}]})"_j),
      "/filters/0/model/q: unknown key");
}

}  // namespace
}  // namespace filterbench::testing
