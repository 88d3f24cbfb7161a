// The host's side of training: costs and gradients of batches, in chunks whose sums do not depend on the
// threads.
#include "training.hpp"

#include <fmt/format.h>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <mutex>

#include "gradient.hpp"

namespace filterbench::host {
namespace {

/// Small enough for a chunk's stored beliefs to stay in the cache.
constexpr int chunk_size = 32;

bool all_finite(std::span<const double> values) {
  // Counting, unlike stopping at the first, vectorises.
  return std::ranges::count_if(values, [](double value) { return std::isfinite(value); }) ==
         std::ssize(values);
}

class TrainingGym final : public Gym {
 public:
  TrainingGym(const TrainingJob& job, Checkpoints& checkpoints, const std::function<void(double)>& progress)
      : testbed_(*job.testbed),
        filter_(job.filter.with_models()),
        controller_(job.controller.with_models()),
        checkpoints_(checkpoints),
        progress_(progress),
        training_([this] { return make_pass(Phase::training); }),
        validation_([this] { return make_pass(Phase::validation); }) {}

  double gradient(std::span<const double> weights, int first_episode, int episodes,
                  std::span<double> gradient) override {
    double cost = 0;
    checkpoints_.answer(fmt::format("gradient {} {}", first_episode, episodes), weights,
                        {std::span(&cost, 1), gradient},
                        [&] { cost = compute_gradient(weights, first_episode, episodes, gradient); });
    return cost;
  }

  double validate(std::span<const double> weights, int episodes) override {
    double cost = 0;
    checkpoints_.answer(fmt::format("validation {}", episodes), weights, {std::span(&cost, 1)},
                        [&] { cost = compute_validation(weights, episodes); });
    return cost;
  }

  void iterate(const std::string& name, int count, State state,
               const std::function<void(int)>& body) override {
    checkpoints_.iterate(name, count, state, body);
  }

  void rehearse(std::unique_ptr<Controller> controller, int episodes) override {
    ClosedLoop loop = testbed_.loop(Phase::training, make_filter(), std::move(controller));
    for (int first = 0; first < episodes; first += chunk_size) {
      loop.start(first, std::min(chunk_size, episodes - first));
      for (int k = 0; k < testbed_.steps; ++k) {
        loop.observe();
        loop.act();
      }
    }
  }

  void in_parallel(int count, const std::function<void(int)>& body) override {
    tbb::parallel_for(0, count, body);
  }

  void report_progress(double fraction) override {
    const std::scoped_lock lock(progress_mutex_);
    if (progress_) progress_(fraction);
  }

  [[nodiscard]] std::unique_ptr<Filter> make_filter() const {
    return filter_.build<Filter>(testbed_.setting());
  }

  [[nodiscard]] std::unique_ptr<Controller> make_controller(Filter& filter) const {
    auto controller = controller_.build<Controller>(testbed_.setting());
    prepare(*controller->learner(), testbed_.steps, filter);
    return controller;
  }

 private:
  double compute_gradient(std::span<const double> weights, int first_episode, int episodes,
                          std::span<double> gradient) {
    std::vector<double> costs(episodes), parts(chunks_of(episodes) * weights.size());
    std::vector<char> usable(chunks_of(episodes));
    const auto part = [&](std::size_t chunk) {
      return std::span(parts).subspan(chunk * weights.size(), weights.size());
    };
    for_each_chunk(costs, [&](int chunk, std::span<double> own) {
      BackwardPass& pass = training_.local();
      pass.controller().learner()->use(weights, part(chunk));
      std::copy_n(pass.run_forward(first_episode + chunk * chunk_size, static_cast<int>(own.size())).data,
                  own.size(), own.begin());
      pass.run_backward();
      usable[chunk] = static_cast<char>(all_finite(own) && all_finite(part(chunk)));
    });

    double total = 0, counted = 0;
    for (int e = 0; e < episodes; ++e) {
      if (usable[e / chunk_size] != 0) total += costs[e], ++counted;
    }
    std::ranges::fill(gradient, 0);
    for (std::size_t chunk = 0; chunk < usable.size(); ++chunk) {
      if (usable[chunk] == 0) continue;
      std::ranges::transform(gradient, part(chunk), gradient.begin(),
                             [scale = 1 / counted](double sum, double more) { return sum + scale * more; });
    }
    return total / counted;
  }

  double compute_validation(std::span<const double> weights, int episodes) {
    std::vector<double> costs(episodes);
    for_each_chunk(costs, [&](int chunk, std::span<double> own) {
      BackwardPass& pass = validation_.local();
      pass.controller().learner()->use(weights, {});
      std::copy_n(pass.run_forward(chunk * chunk_size, static_cast<int>(own.size())).data, own.size(),
                  own.begin());
    });
    const auto failed =
        static_cast<double>(std::erase_if(costs, [](double cost) { return !std::isfinite(cost); }));
    if (costs.empty()) return infinity;
    std::ranges::sort(costs);
    const auto quantile = [&](double level) {
      return costs[static_cast<std::size_t>(level * static_cast<double>(costs.size()))];
    };
    const double cap = quantile(0.95) + 10 * (quantile(0.95) - quantile(0.05));
    double total = failed * cap;
    for (const double cost : costs) total += std::min(cost, cap);
    return total / episodes;
  }

  static int chunks_of(int episodes) { return (episodes + chunk_size - 1) / chunk_size; }

  static void for_each_chunk(std::span<double> costs, auto body) {
    const auto episodes = static_cast<int>(costs.size());
    tbb::parallel_for(0, chunks_of(episodes), [&](int chunk) {
      body(chunk, costs.subspan(chunk * chunk_size, std::min(chunk_size, episodes - chunk * chunk_size)));
    });
  }

  [[nodiscard]] BackwardPass make_pass(Phase phase) const {
    auto filter = make_filter();
    auto controller = make_controller(*filter);
    auto cost = controller->learner()->take_cost();
    return {*testbed_.system, testbed_.loop(phase, std::move(filter), std::move(controller)), testbed_.steps,
            std::move(cost)};
  }

  Testbed testbed_;
  PluginSpec filter_, controller_;
  Checkpoints& checkpoints_;
  const std::function<void(double)>& progress_;
  std::mutex progress_mutex_;
  tbb::enumerable_thread_specific<BackwardPass> training_, validation_;
};

}  // namespace

Policy train(const TrainingJob& job, int threads, Checkpoints& checkpoints,
             const std::function<void(double)>& progress) {
  Stopwatch::is_off = true;
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  return tbb::task_arena(threads).execute([&] {
    TrainingGym gym(job, checkpoints, progress);
    const auto controller = gym.make_controller(*gym.make_filter());
    Policy policy = controller->learner()->train(gym, Streams(job.testbed->seed, Phase::training).weights);
    if (!all_finite(policy.weights)) throw std::runtime_error("the weights are not finite");
    return policy;
  });
}

}  // namespace filterbench::host
