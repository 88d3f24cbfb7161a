// The scaffolded one-episode filter through `Batched` and the system's plugin, against the same class in a
// bare loop with the model written inline.
#include <benchmark/benchmark.h>

#include "filterbench/episode_filter.hpp"
#include "support/rig.hpp"

namespace filterbench::testing {
namespace {

constexpr int plain_episodes = 64, plain_steps = 100;

/// What a researcher's own program would have in place of `Episode`: the pendulum.
struct BareEpisode {
  static constexpr double dt = 0.01, g = 9.81;
  MatrixXd q = 0.01 * MatrixXd{{dt * dt * dt / 3, dt * dt / 2}, {dt * dt / 2, dt}}, r = MatrixXd{{0.1}};
  VectorXd y = VectorXd::Zero(1);

  static Normal prior() { return {Eigen::Vector2d(1.5, 0), 0.01 * MatrixXd::Identity(2, 2)}; }
  static Linearisation linearise_f(const VectorXd& x) {
    return {Eigen::Vector2d(x[0] + dt * x[1], x[1] - g * dt * std::sin(x[0])),
            MatrixXd{{1, dt}, {-g * dt * std::cos(x[0]), 1}}};
  }
  static Linearisation linearise_h(const VectorXd& x) {
    return {VectorXd::Constant(1, std::sin(x[0])), MatrixXd{{std::cos(x[0]), 0}}};
  }
  [[nodiscard]] const MatrixXd& process_covariance() const { return q; }
  [[nodiscard]] const MatrixXd& observation_covariance() const { return r; }
  [[nodiscard]] VectorXd residual(const VectorXd& predicted) const { return y - predicted; }
  static VectorXd plus(VectorXd x, const VectorXd& deviation) { return x += deviation, x; }
};

}  // namespace
}  // namespace filterbench::testing

// The template's class, compiled a second time against the bare model.
#undef FILTERBENCH_LIBRARY
#define FILTERBENCH_LIBRARY(...)
namespace bare {
#define Episode testing::BareEpisode  // NOLINT(readability-identifier-naming)
#include "../../templates/filter/my-plugin.cpp"
#undef Episode
}  // namespace bare

namespace hosted {
#include "../../templates/filter/my-plugin.cpp"  // NOLINT(readability-duplicate-include)
}

#include "registry/arguments.hpp"

namespace filterbench::testing {
namespace {

template <class Built>
Built built_for(const Rig& rig) {
  const host::Entry entry{{Built::declare(), {}}, host::Kind::filter, {}};
  const host::PluginSpec spec{&entry, "", {{"inflation", 1}}, {}};
  host::Faults faults;
  return Built(host::SpecArguments(spec, rig.setting, faults));
}

void plain_filter_bare(benchmark::State& state) {
  auto filter = built_for<bare::MyPlugin>(Rig("pendulum"));
  BareEpisode episode;
  for ([[maybe_unused]] auto iteration : state) {
    for (int e = 0; e < plain_episodes; ++e) {
      filter.start(episode);
      for (int k = 0; k < plain_steps; ++k) {
        filter.predict(episode);
        episode.y[0] = 1 - 0.01 * k;
        benchmark::DoNotOptimize(filter.update(episode));
      }
    }
  }
}

void plain_filter_batched(benchmark::State& state) {
  const Rig rig("pendulum");
  auto filter = built_for<Batched<hosted::MyPlugin>>(rig);
  Buffer y(1, plain_episodes), log_likelihood(1, plain_episodes);
  const std::array present{0};
  for ([[maybe_unused]] auto iteration : state) {
    filter.start(plain_episodes, Random(1));
    for (int k = 0; k < plain_steps; ++k) {
      const Step step{k, 0.01 * k, 0.01};
      filter.predict(step, Random(1));
      fill(y.block(), 1 - 0.01 * k);
      filter.update(step, {y.block(), present}, Random(1), log_likelihood.block());
      benchmark::DoNotOptimize(filter.belief());
    }
  }
}

BENCHMARK(plain_filter_bare);
BENCHMARK(plain_filter_batched);

}  // namespace
}  // namespace filterbench::testing
