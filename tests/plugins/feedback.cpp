#include <boost/math/tools/roots.hpp>
#include <random>

#include "filters/feedback/flow.hpp"
#include "support/checks.hpp"

namespace filterbench::testing {
namespace {

/// The exact posterior of `bimodal-parameter` after a time t with Z(t) = z.
struct BimodalPosterior {
  double variance;
  std::array<double, 2> weights, means;

  BimodalPosterior(double t, double z)
      : variance(1 / (5 + t)), means{(z - 5) * variance, (z + 5) * variance} {
    weights[1] = 0.5 + 0.5 * std::tanh(z / (1 + 0.2 * t));
    weights[0] = 1 - weights[1];
  }

  [[nodiscard]] double mean() const { return weights[0] * means[0] + weights[1] * means[1]; }
  [[nodiscard]] double below(int k, double x) const {
    return 0.5 * weights[k] * std::erfc((means[k] - x) / std::sqrt(2 * variance));
  }

  [[nodiscard]] double gain(double x) const {
    double density = 0;
    for (int k = 0; k < 2; ++k)
      density += weights[k] * std::exp(-0.5 * square(x - means[k]) / variance) / std::sqrt(2 * pi * variance);
    return variance - ((means[0] - mean()) * below(0, x) + (means[1] - mean()) * below(1, x)) / density;
  }

  [[nodiscard]] double quantile(double level) const {
    const auto excess = [&](double x) { return below(0, x) + below(1, x) - level; };
    return boost::math::tools::bisect(excess, -9.0, 9.0, boost::math::tools::eps_tolerance<double>(40)).first;
  }
};

/// The filter's own integrator with the exact gain, from particles at quantiles. Returns the mean distance
/// from the true posterior's quantiles at time 1.
double distance_with_exact_gain(int steps, int seed) {
  constexpr int count = 16, finest = 10000;
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> increment(seed % 2 == 0 ? 1.0 / finest : -1.0 / finest,
                                             std::sqrt(1.0 / finest));
  Buffer particles(1, count), weights(1, count);
  const Block x = particles.block();
  fill(weights.block(), 1.0 / count);
  for (int i = 0; i < count; ++i) x(0, i) = BimodalPosterior(0, 0).quantile((i + 0.5) / count);
  const std::array<Period, 1> line{};
  feedback::CloudFrame frame(line, true);
  feedback::Flow flow(0.25);
  double z = 0;
  for (int k = 0; k < steps; ++k) {
    const BimodalPosterior now(1.0 * k / steps, z);
    double dz = 0;
    for (int part = 0; part < finest / steps; ++part) dz += increment(engine);
    frame.fit(x, weights.block());
    flow.advance(x, 1, frame, [&](ConstBlock at, Block velocity) {
      for (int i = 0; i < at.columns; ++i)
        velocity(0, i) = now.gain(at(0, i)) * (dz - 0.5 * (at(0, i) + now.mean()) / steps);
    });
    z += dz;
  }
  double distance = 0;
  for (int i = 0; i < count; ++i)
    distance += abs(x(0, i) - BimodalPosterior(1, z).quantile((i + 0.5) / count)) / count;
  return distance;
}

TEST_CASE("with the exact gain, the time stepping converges to the true posterior") {
  std::array<double, 3> distances{};
  for (int seed = 0; seed < 96; ++seed) {
    for (int k = 0; k < 3; ++k)
      distances[k] += distance_with_exact_gain(std::array{100, 1000, 10000}[k], seed) / 96;
  }
  MESSAGE("distances at dt = 1e-2, 1e-3, 1e-4: ", distances[0], " ", distances[1], " ", distances[2]);
  CHECK(distances[1] < distances[0] / 2.5);
  CHECK(distances[2] < distances[1] / 2.5);
  CHECK(distances[2] < 0.003);
}

TEST_CASE("on a linear system the feedback particle filter converges to the Kalman filter") {
  const Run run(R"({"episodes": 6, "steps": 3, "measures": ["wasserstein"], "referee": "ekf",
      "systems": [{"type": "linear-gaussian", "F": [[0.9, 30], [0, 0.8]], "H": [[1, 0], [1, 100]], "Q": [[1, 0], [0, 1e-4]],
                   "R": [[0.5, 0.2], [0.2, 1]], "prior": [[2, 0.01], [0.01, 3e-4]]}],
      "filters": [{"type": "fpf", "gain": {"sweep": ["constant", "galerkin", "rkhs", "auto"]}, "particles": {"sweep": [100, 2500]}}]})"_j);
  for (std::size_t cell = 0; cell < run.outcomes.size(); cell += 2) {
    CAPTURE(run.plan.cells[cell]->labels[1]);
    const double few = run.summary[2 * cell + 1].mean, many = run.summary[2 * cell + 3].mean;
    CHECK(many < 0.03);
    CHECK(many < few / 2.5);
  }
}

TEST_CASE("the affine trend is what lets the RKHS gain follow a sharp observation") {
  const Run run(R"({"episodes": 24, "steps": 0, "measures": ["wasserstein"], "referee": "gsf",
      "systems": [{"type": "linear-gaussian", "R": 0.09, "prior": {"weights": [0.5, 0.5], "means": [-1, 1], "covariances": [0.2, 0.2]}}],
      "filters": [{"type": "fpf", "label": "without", "match_moments": false, "gain": {"type": "rkhs", "variant": "optimal-mean", "affine_trend": false}},
                  {"type": "fpf", "label": "default", "gain": {"type": "rkhs", "variant": "optimal-mean"}},
                  {"type": "fpf", "label": "with", "match_moments": false, "gain": {"type": "rkhs", "variant": "optimal-mean"}}]})"_j);
  CHECK(run.mean("default", "wasserstein") < 0.1);
  CHECK(run.mean("without", "wasserstein") > 2 * run.mean("with", "wasserstein"));
}

TEST_CASE("no gain lets stragglers run away") {
  const Run run(
      R"({"episodes": 300, "systems": [{"type": "bimodal-parameter", "observation_sd": 0.3}], "measures": ["spatial-rmse"],
                    "filters": [{"type": "fpf", "particles": 150, "gain": {"sweep": ["constant", "galerkin", "kernel", "rkhs"]}}]})"_j);
  for (const host::SummaryRow& row : run.summary) {
    CAPTURE(row.labels[1]);
    CHECK(row.failed == 0);
    CHECK(row.mean < 0.4);
  }
}

TEST_CASE("a gain that fails leaves the cloud finite, and the update is counted") {
  const Run run(R"({"episodes": 4, "steps": 20, "systems": ["growth-model"], "measures": ["rmse"],
      "filters": [{"type": "fpf", "particles": 30, "gain": {"type": "galerkin", "degree": 9}}]})"_j);
  CHECK(run.row("fpf", "rmse").failed == 0);
  CHECK(run.mean("fpf", "rmse", "time") < 8);
  CHECK(run.outcome("fpf").tallies.at("unfinished") > 0);
}

TEST_CASE("a gain is the same function in a filter as in a gain study") {
  const Rig rig("pendulum");
  Buffer x(2, 200), forcing(1, 200), in_filter(2, 200), in_study(2, 200);
  Random(3).of_episode(0).normal(x.block());
  for (int i = 0; i < 200; ++i) {
    x.block()(1, i) += square(x.block()(0, i));
    forcing.block()(0, i) = std::sin(x.block()(1, i));
  }
  for (const std::string gain : {"galerkin", "kernel", "rkhs", "auto"}) {
    CAPTURE(gain);
    rig.build<Gain>(host::Kind::gain, gain)
        ->solve(x.block(), forcing.block())
        ->evaluate(x.block(), in_filter.block());
    plugin_spec(host::Kind::gain, gain)
        .build<Gain>({.dimension = 2})
        ->solve(x.block(), forcing.block())
        ->evaluate(x.block(), in_study.block());
    CHECK(largest_gap(row_of(in_filter.block(), 1), row_of(in_study.block(), 1)) == 0);
  }
}

TEST_CASE("the feedback particle filter follows angles, under a controller") {
  const Run run(
      R"({"episodes": 24, "systems": [{"type": "compass", "start": 3.1}, "circle-localization"], "controllers": ["heuristic"],
                    "filters": [{"type": "fpf", "particles": 300}], "measures": ["wasserstein", "lost"], "referee": "grid"})"_j);
  CHECK(run.mean("compass", "wasserstein") < 0.02);
  CHECK(run.mean("circle-localization", "wasserstein") < 0.1);
  CHECK(run.mean("compass", "lost") == 0);
}

TEST_CASE("a state that is known exactly stays so") {
  const Run run(
      R"({"episodes": 2, "steps": 3, "filters": [{"type": "fpf", "particles": 100}], "measures": [{"type": "mse", "states": ["x2"]}],
      "systems": [{"type": "linear-gaussian", "F": [[1, 1], [0, 1]], "Q": [[1, 0], [0, 0]], "prior": {"mean": [0, 0.3], "covariance": [[1, 0], [0, 0]]}}]})"_j);
  CHECK(run.mean("fpf", "mse") < 1e-24);
}

}  // namespace
}  // namespace filterbench::testing
