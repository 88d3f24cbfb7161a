#include <fmt/format.h>

#include <Eigen/LU>
#include <random>

#include "filterbench/eigen.hpp"
#include "filterbench/resampling.hpp"
#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

using Eigen::MatrixXd, Eigen::VectorXd;

Json matrix_json(const MatrixXd& matrix) {
  Json rows = Json::array();
  for (const auto& row : matrix.rowwise()) rows.push_back(std::vector(row.begin(), row.end()));
  return rows;
}

/// A random linear system, a log with gaps, and the textbook Kalman filter's answer.
struct LinearCase {
  Json scenario;
  std::string log;
  VectorXd mean;
  MatrixXd covariance;
  double log_likelihood = 0;

  LinearCase(int n, int m) : mean(VectorXd::Zero(n)) {
    std::mt19937_64 engine(10 * n + m);
    std::normal_distribution<double> normal;
    const auto random = [&](int rows, int columns) -> MatrixXd {
      return MatrixXd::NullaryExpr(rows, columns, [&] { return normal(engine); });
    };
    const auto definite = [&](int size) -> MatrixXd {
      const MatrixXd root = random(size, size);
      return root.lazyProduct(root.transpose()) / size + 0.3 * MatrixXd::Identity(size, size);
    };
    const MatrixXd f = 0.6 * MatrixXd::Identity(n, n) + 0.4 * random(n, n) / n, h = random(m, n),
                   q = 0.2 * definite(n), r = definite(m);
    covariance = definite(n);
    scenario["systems"] = {{{"type", "linear-gaussian"},
                            {"F", matrix_json(f)},
                            {"H", matrix_json(h)},
                            {"Q", matrix_json(q)},
                            {"R", matrix_json(r)},
                            {"prior", matrix_json(covariance)}}};
    scenario["measures"] = {"log-likelihood", "renyi2"};
    log = "step";
    for (int c = 0; c < m; ++c)
      log += "," + scenario["data"]["observations"].emplace_back(fmt::format("y{}", c)).get<std::string>();

    for (int k = 0; k < 8; ++k) {
      if (k > 0)
        mean = f.lazyProduct(mean).eval(),
        covariance = f.lazyProduct(covariance).eval().lazyProduct(f.transpose()) + q;
      const VectorXd y = random(m, 1);
      std::vector<int> present;
      log += fmt::format("\n{}", k);
      for (int c = 0; c < m; ++c) {
        if ((k + 2 * c) % 4 != 0) present.push_back(c);
        log += (k + 2 * c) % 4 != 0 ? fmt::format(",{}", y[c]) : ",";
      }
      if (!present.empty()) update(y(present), h(present, Eigen::all), r(present, present));
    }
  }

  void update(const VectorXd& y, const MatrixXd& h, const MatrixXd& r) {
    const MatrixXd cross = covariance.lazyProduct(h.transpose()), s = h.lazyProduct(cross) + r,
                   inverse = s.inverse(), gain = cross.lazyProduct(inverse);
    const VectorXd residual = y - h.lazyProduct(mean);
    log_likelihood -=
        0.5 * (residual.dot(inverse.lazyProduct(residual)) + std::log((2 * pi * s).determinant()));
    mean += gain.lazyProduct(residual);
    covariance -= gain.lazyProduct(cross.transpose());
  }

  void check(const Json& filter, double tolerance) {
    CAPTURE(filter.dump());
    CAPTURE(mean.size());
    scenario["filters"] = Json::array({filter});
    const Run run(scenario, log);
    const host::Trace& trace = run.outcomes[0].traces.at(0);
    for (int i = 0; i < mean.size(); ++i) {
      CHECK_NEAR(trace.mean.block()(i, 7), mean[i], tolerance);
      CHECK_NEAR(trace.sd.block()(i, 7), std::sqrt(covariance(i, i)), tolerance);
    }
    CHECK_NEAR(run.mean("recorded", "log-likelihood"), log_likelihood, 4 * tolerance);
    CHECK_NEAR(run.mean("recorded", "renyi2"), 0.5 * std::log2((4 * pi * covariance).determinant()),
               4 * tolerance);
  }
};

TEST_CASE("Gaussian filters with matrices too large for the lanes are right, in a log and in a batch") {
  LinearCase problem(50, 20);
  for (const char* filter : {"ekf", "ukf", "ckf"}) problem.check(filter, 1e-11);

  Json scenario = R"({"episodes": 40, "steps": 3, "filters": ["ekf", "ukf"], "measures": ["nees"]})"_j;
  scenario["systems"] = problem.scenario["systems"];
  scenario["systems"][0]["H"][0] = std::vector<double>(50);
  scenario["systems"][0]["H"][0][7] = 1;
  const Run run(scenario);
  CHECK_NEAR(run.mean("ekf", "nees"), 1, 0.1);
  CHECK(largest_gap(run.outcome("ekf").measures[0].final, run.outcome("ukf").measures[0].final) < 1e-10);
}

TEST_CASE("filters agree with the Kalman filter, with correlated noise and missing channels") {
  for (const int n : {1, 2, 3, 4, 7}) {
    for (const int m : {1, 3}) {
      LinearCase problem(n, m);
      problem.check("ekf", 1e-12);
      for (const char* filter : {"ukf", "ckf", "gauss-hermite"}) problem.check(filter, 1e-12);
      problem.check(R"({"type": "ukf", "alpha": 0.001})"_j, 1e-8);
      if (n > 3) problem.check({{"type", "ukf"}, {"beta", 0}, {"kappa", 3 - n}}, 1e-12);
      for (const char* filter : {"enkf", "etkf"}) {
        if (n <= 3) problem.check({{"type", filter}, {"members", 100000}}, 0.015);
      }
      if (n <= 2) problem.check("grid", n == 1 ? 1e-6 : 5e-4);
      if (n <= 2) problem.check(R"({"type": "bootstrap", "particles": 100000})"_j, 0.015);
    }
  }
}

/// The mean and variance of the only state at the last step of a log.
std::array<double, 2> last_estimate(const Json& system, const Json& filter, const std::string& log,
                                    Json data = {{"observations", {"y"}}}) {
  const Run run({{"systems", Json::array({system})},
                 {"filters", Json::array({filter})},
                 {"measures", {"log-likelihood"}},
                 {"data", std::move(data)}},
                log);
  const host::Trace& trace = run.outcomes[0].traces.at(0);
  const int last = trace.mean.block().columns - 1;
  CHECK(run.summary[0].failed == 0);
  return {trace.mean.block()(0, last), square(trace.sd.block()(0, last))};
}

TEST_CASE("process noise enters before the first update") {
  for (const char* filter : {"ekf", "gsf", "grid", "ukf", "ckf", "gauss-hermite"})
    CHECK(largest_gap(last_estimate("linear-gaussian", filter, "y\nNA\n1"), std::array{2.0 / 3, 2.0 / 3}) <
          1e-6);
}

TEST_CASE("each row's own interval sets the process noise") {
  // Variances: 1/2 after row 0, then + 0.1 + 0 + 4.9 = 5.5 before the last update.
  const auto estimate =
      last_estimate("cliff", "ekf", "t,y\n0,0\n0.1,\n0.1,\n5,1", {{"observations", {"y"}}, {"time", "t"}});
  CHECK(largest_gap(estimate, std::array{5.5 / 6.5, 5.5 / 6.5}) < 1e-14);
}

TEST_CASE("weights survive an observation 1,000 deviations away") {
  const Json system =
      R"({"type": "linear-gaussian", "Q": 0, "prior": {"weights": [0.5, 0.5], "means": [-1, 1], "covariances": [0.1, 0.1]}})"_j;
  for (const char* filter : {"gsf", "grid", "bootstrap", "ukf", "enkf", "etkf"})
    CHECK(last_estimate(system, filter, "y\n1000")[0] > 1);
  CHECK_NEAR(last_estimate(system, "gsf", "y\n1000\n-1000")[0], 0, 1e-9);  // the lost mode comes back
}

TEST_CASE("the covariance stays right when an observation is 1e28 times sharper than the prior") {
  const Json system =
      R"({"type": "linear-gaussian", "F": [[1, 1], [0, 1]], "H": [[1, 0]], "Q": [[0, 0], [0, 0]], "R": 1e-16,
                          "prior": [[1e12, 0], [0, 1e12]]})"_j;
  constexpr int rows = 1000000;
  std::string log = "y";
  for (int k = 0; k < rows; ++k) log += "\n0";
  // The variance at the end of a straight line fitted by least squares.
  const auto fitted = [](double count) { return 1e-16 * (4 * count - 2) / count / (count + 1); };
  CHECK_NEAR(last_estimate(system, "ekf", log)[1] / fitted(rows), 1, 1e-6);
  log.resize(1 + 2 * 1000);
  for (const char* filter : {"ukf", "ckf", "gauss-hermite"})
    CHECK_NEAR(last_estimate(system, filter, log)[1] / fitted(1000), 1, 1e-3);
  for (const char* filter : {"enkf", "etkf"})
    CHECK_NEAR(last_estimate(system, {{"type", filter}, {"members", 2000}}, log)[1] / fitted(1000), 1, 0.1);
  CHECK_NEAR(last_estimate(R"({"type": "linear-gaussian", "R": 1e-12, "prior": 1e6})"_j, "grid", "y\n3")[1],
             1e-12, 1e-17);
}

TEST_CASE("a singular process noise keeps filters consistent") {
  const Run run(
      R"({"episodes": 200, "steps": 10, "filters": ["ekf", "grid", "ukf", "enkf", "etkf"], "measures": ["nees"],
                    "systems": [{"type": "linear-gaussian", "F": [[1, 1], [0, 1]], "H": [[1, 0]], "Q": [[0.25, 0.5], [0.5, 1]]}]})"_j);
  for (const char* filter : {"ekf", "ukf", "enkf", "etkf"})
    CHECK_NEAR(run.mean(filter, "nees", "time"), 1, 0.1);
  CHECK(largest_gap(run.outcome("ekf").measures[0].final, run.outcome("grid").measures[0].final) < 0.02);
}

TEST_CASE("errors are the same on the cut at pi as away from it") {
  const Run run(
      R"({"episodes": 24, "filters": ["ekf", "grid", {"type": "bootstrap", "particles": 300, "jitter": 1}, "ukf", "ckf", "gauss-hermite", "enkf", "etkf"],
                    "measures": ["mse", "nll", "renyi2", "nees"], "controllers": ["random"], "systems": [{"type": "compass", "start": {"sweep": [0, 3.141592653589793]}}]})"_j);
  for (std::size_t cell = 0; cell < 8; ++cell) {
    for (std::size_t m = 0; m < 4; ++m)
      CHECK(largest_gap(run.outcomes[cell].measures[m].time, run.outcomes[cell + 8].measures[m].time) < 1e-4);
  }
}

TEST_CASE("the grid follows a curved two-dimensional belief") {
  const Run run(
      R"({"episodes": 100, "systems": ["bearing-only"], "controllers": ["random"], "measures": ["renyi2", "nll"], "referee": "grid",
                    "filters": [{"type": "grid", "points": 160}, {"type": "bootstrap", "particles": 20000}]})"_j);
  for (const std::string measure : {"renyi2", "nll"}) {
    CHECK_NEAR(run.mean("grid", measure), run.mean("grid", "referee-" + measure), 0.003);
    CHECK_NEAR(run.mean("bootstrap", measure), run.mean("grid", measure), 0.04);
  }
}

TEST_CASE("the grid keeps the mass of two modes that a singular drift pulls apart") {
  const Run run(
      R"({"episodes": 8, "steps": 60, "systems": ["ship"], "filters": ["grid"], "measures": ["wasserstein"],
                    "referee": {"type": "bootstrap", "particles": 50000}})"_j);
  CHECK(run.mean("grid", "wasserstein") < 0.2);
}

TEST_CASE("the Gaussian sum and the grid give the closed-form bimodal posterior") {
  // After Z(1) = 0.6 the modes at -1 and 1 move to (5 m + 0.6) / 6, with odds exp(2 * 0.6 / 1.2).
  std::string log = "y\nNA";
  for (int k = 0; k < 100; ++k) log += k % 2 == 0 ? "\n10.6" : "\n-9.4";
  const double lean = std::tanh(0.5);
  const std::array exact{(5 * lean + 0.6) / 6, 1.0 / 6 + 25.0 / 36 * (1 - lean * lean)};
  CHECK(largest_gap(last_estimate("bimodal-parameter", "gsf", log), exact) < 1e-12);
  CHECK(largest_gap(last_estimate("bimodal-parameter", "grid", log), exact) < 1e-7);
}

TEST_CASE("systematic resampling is unbiased and never keeps a weight of zero") {
  std::vector<int> parents;
  std::array<double, 4> offspring{};
  for (int k = 0; k < 1000; ++k) {
    resample_systematically(std::array{0.1, 0.2, 0.3, 0.4}, (k + 0.5) / 1000, parents);
    for (const int parent : parents) offspring.at(parent) += 1e-3;
  }
  CHECK(largest_gap(offspring, std::array{0.4, 0.8, 1.2, 1.6}) < 1e-9);
  for (const double offset : {0.0, 1 - 0x1p-53}) {
    resample_systematically(std::vector(10, 0.1), offset, parents);
    CHECK(parents.size() == 10);
    CHECK(std::ranges::max(parents) <= 9);
    resample_systematically(std::array{0.0, 0.3, 0.0, 0.7 - 1e-15, 0.0}, offset, parents);
    CHECK(std::ranges::all_of(parents, [](int parent) { return parent == 1 || parent == 3; }));
  }
}

TEST_CASE("so is every other scheme, and they differ in their variance as they should") {
  std::map<std::string, double> variances;
  for (const std::string& scheme : Resampler::names()) {
    CAPTURE(scheme);
    constexpr int rounds = 40000;
    const std::array weights{0.0, 0.1, 0.2, 0.0, 0.3, 0.4, 0.0};
    Resampler resampler(scheme);
    Random random = Random(1).of_episode(0);
    std::vector<int> parents;
    std::array<double, 7> offspring{};
    for (int round = 0; round < rounds; ++round) {
      resampler.resample(weights, random, parents);
      for (const int parent : parents) offspring.at(parent) += 1.0 / 7 / rounds;
      variances[scheme] += square(static_cast<double>(std::ranges::count(parents, 4)) - 2.1) / rounds;
    }
    CHECK(largest_gap(offspring, weights) < 0.003);
    CHECK(offspring[0] + offspring[3] + offspring[6] == 0);
  }
  CHECK_NEAR(variances["multinomial"], 7 * 0.3 * 0.7, 0.03);
  CHECK_NEAR(variances["residual"], 2 * 0.05 * 0.95, 0.01);          // two draws from the remainders
  CHECK_NEAR(variances["stratified"], 0.9 * 0.1 + 0.2 * 0.8, 0.01);  // its share covers (2.1, 4.2)
  CHECK_NEAR(variances["systematic"], 0.1 * 0.9, 0.01);

  std::vector<int> parents;
  resample_at(std::array{0.0, 0.3, 0.7 - 1e-15, 0.0}, std::array{0.0, 1.0}, parents);
  CHECK(parents == std::vector{1, 2});
}

TEST_CASE("an episode's bytes do not depend on its batch or on the threads") {
  Json scenario = R"({"episodes": 40, "steps": 12, "systems": ["coordinated-turn"], "measures": ["mse"],
      "filters": ["ukf", "gauss-hermite", {"type": "gsf", "components": 3, "filter": "ckf"}, "enkf", "etkf",
                  {"type": "etkf", "label": "rotated", "rotate": true},
                  {"type": "bootstrap", "particles": 300, "resampling": "residual", "jitter": 1}]})"_j;
  const Run many(scenario, "", 2);
  scenario["episodes"] = 19;
  const Run few(scenario, "", 1);
  for (std::size_t cell = 0; cell < few.outcomes.size(); ++cell)
    CHECK(largest_gap(std::span(many.outcomes[cell].measures[0].time).first(19),
                      few.outcomes[cell].measures[0].time) == 0);
}

TEST_CASE("sigma points inside the Gaussian sum keep mixture noise exact, and cover a whole circle") {
  // The two terms give N(0.5, 0.5) and N(0.1, 0.9), with odds N(1; 0, 2) to N(1; 0, 10).
  const Json system =
      R"({"type": "linear-gaussian", "R": {"weights": [0.5, 0.5], "means": [0, 0], "covariances": [1, 9]}})"_j;
  const double odds = std::sqrt(5) * std::exp(-0.2), share = odds / (1 + odds);
  CHECK_NEAR(last_estimate(system, R"({"type": "gsf", "filter": "ukf"})"_j, "y\n1")[0], 0.1 + 0.4 * share,
             1e-14);
  CHECK_NEAR(last_estimate(system, "ukf", "y\n1")[0], 1.0 / 6, 1e-14);

  const Run run(
      R"({"episodes": 500, "systems": ["circle-localization"], "controllers": ["random"], "measures": ["nll"],
                    "filters": [{"type": "gsf", "filter": "ckf"}], "referee": "grid"})"_j);
  CHECK_NEAR(run.mean("gsf", "nll"), run.mean("gsf", "referee-nll"), 0.03);
  CHECK_CONTAINS(refusal(R"({"systems": ["pendulum"], "filters": [{"type": "gsf", "filter": "grid"}]})"_j),
                 "must be ekf, ukf");
  CHECK_CONTAINS(refusal(R"({"systems": ["lorenz96"], "filters": ["gauss-hermite"]})"_j),
                 "needs 3^40 points");
}

TEST_CASE("the transform filter applies the symmetric root, and a rotation keeps its moments") {
  const Rig rig(
      R"({"type": "linear-gaussian", "F": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "H": [[1, 1, 0], [0, 1, 2]], "R": [[1, 0.5], [0.5, 2]]})"_j);
  const auto analyse = [&](bool rotate) {
    const auto filter =
        rig.build<Filter>(host::Kind::filter, {{"type", "etkf"}, {"members", 6}, {"rotate", rotate}});
    const auto anomalies = [&]() -> MatrixXd {
      const MatrixXd x = as_matrix(filter->belief().points[0].x);
      return x.colwise() - x.rowwise().mean();
    };
    filter->start(1, Random(1));
    const MatrixXd before = anomalies();
    Buffer y(2, 1), likelihood(1, 1);
    filter->update({}, {y.block(), std::array{0, 1}}, Random(2), likelihood.block());
    return std::pair(before, anomalies());
  };
  const auto [before, after] = analyse(false);
  const MatrixXd seen = MatrixXd{{1, 1, 0}, {0, 1, 2}}.lazyProduct(before);
  const MatrixXd precision =
      MatrixXd::Identity(6, 6) +
      seen.transpose().lazyProduct(MatrixXd{{2, -0.5}, {-0.5, 1}}).eval().lazyProduct(seen) / (1.75 * 5);
  MatrixXd root = precision;
  for (int i = 0; i < 12; ++i) root = 0.5 * (root + root.inverse().lazyProduct(precision)).eval();  // Newton
  CHECK((after.lazyProduct(root) - before).norm() < 1e-8);

  const MatrixXd rotated = analyse(true).second;
  CHECK((rotated.lazyProduct(rotated.transpose()) - after.lazyProduct(after.transpose())).norm() < 1e-12);
  CHECK((rotated - after).norm() > 0.1);
}

TEST_CASE("the heuristic steers particles and grids as it steers a mixture") {
  const Run run(
      R"({"episodes": 1500, "systems": ["circle-localization"], "controllers": ["heuristic"], "measures": ["renyi2"],
                    "filters": ["gsf", "grid", {"type": "bootstrap", "particles": 3000}]})"_j);
  for (const char* filter : {"grid", "bootstrap"})
    CHECK_NEAR(run.mean(filter, "renyi2"), run.mean("gsf", "renyi2"), 0.04);
}

}  // namespace
}  // namespace filterbench::testing
