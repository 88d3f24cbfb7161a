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
#include "likelihood_ratio.hpp"
#include "validation.hpp"

namespace filterbench::host {
namespace {

/// Small enough for a chunk's stored beliefs to stay in the cache.
constexpr int chunk_size = 32;
/// The comparison with a teacher has validation episodes of its own, since the others chose the weights.
constexpr int first_compared_episode = 1 << 30, compared_episodes = 16384;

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
        backward_([this] { return make_pass(); }),
        likelihood_ratio_([this] { return LikelihoodRatio(rollout_of(Phase::training, make_plugins())); }),
        validation_([this] { return rollout_of(Phase::validation, make_plugins()); }) {}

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

  void roll_out(std::unique_ptr<Controller> controller, int episodes) override {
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

  [[nodiscard]] TeacherComparison compare(std::span<const double> weights) const {
    return compare_with_teacher(compared_costs(weights, false).block(),
                                compared_costs(weights, true).block());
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
      const ConstBlock batch = add_gradient(weights, first_episode + chunk * chunk_size,
                                            static_cast<int>(own.size()), part(chunk));
      std::copy_n(batch.data, own.size(), own.begin());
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

  /// Returns a row with each episode's cost.
  ConstBlock add_gradient(std::span<const double> weights, int first_episode, int episodes,
                          std::span<double> gradient) {
    if (!testbed_.system->description().bound.actions.empty())
      return likelihood_ratio_.local().run(weights, first_episode, episodes, gradient);
    BackwardPass& pass = backward_.local();
    pass.controller().learner()->use(weights, gradient);
    const ConstBlock costs = pass.run_forward(first_episode, episodes);
    pass.run_backward();
    return costs;
  }

  double compute_validation(std::span<const double> weights, int episodes) {
    std::vector<double> costs(episodes);
    for_each_chunk(costs, [&](int chunk, std::span<double> own) {
      Rollout& rollout = validation_.local();
      rollout.loop.controller().learner()->use(weights, {});
      std::copy_n(rollout.run(chunk * chunk_size, static_cast<int>(own.size())).total().data, own.size(),
                  own.begin());
    });
    return capped_mean(std::move(costs));
  }

  /// A row for each term of the cost but the regularisers, under the weights or under their teacher.
  [[nodiscard]] Buffer compared_costs(std::span<const double> weights, bool of_teacher) const {
    tbb::enumerable_thread_specific<Rollout> rollouts([&] {
      Plugins plugins = make_plugins();
      std::erase_if(plugins.cost, std::mem_fn(&CostTerm::regulariser));
      plugins.controller->learner()->use(weights, {});
      if (of_teacher) plugins.controller = plugins.controller->learner()->take_fallback();
      return rollout_of(Phase::validation, std::move(plugins));
    });
    Buffer costs(rollouts.local().cost.terms(), compared_episodes);
    tbb::parallel_for(0, compared_episodes, chunk_size, [&](int first) {
      copy(rollouts.local().run(first_compared_episode + first, chunk_size).by_term(),
           costs.block().column_range(first, chunk_size));
    });
    return costs;
  }

  static int chunks_of(int episodes) { return (episodes + chunk_size - 1) / chunk_size; }

  static void for_each_chunk(std::span<double> costs, auto body) {
    const auto episodes = static_cast<int>(costs.size());
    tbb::parallel_for(0, chunks_of(episodes), [&](int chunk) {
      body(chunk, costs.subspan(chunk * chunk_size, std::min(chunk_size, episodes - chunk * chunk_size)));
    });
  }

  struct Plugins {
    std::unique_ptr<Filter> filter;
    std::unique_ptr<Controller> controller;
    std::vector<CostTerm> cost;
  };

  [[nodiscard]] Plugins make_plugins() const {
    auto filter = make_filter();
    auto controller = make_controller(*filter);
    auto cost = controller->learner()->take_cost();
    return {std::move(filter), std::move(controller), std::move(cost)};
  }

  [[nodiscard]] BackwardPass make_pass() const {
    auto [filter, controller, cost] = make_plugins();
    return {*testbed_.system, testbed_.loop(Phase::training, std::move(filter), std::move(controller)),
            testbed_.steps, std::move(cost)};
  }

  [[nodiscard]] Rollout rollout_of(Phase phase, Plugins plugins) const {
    ClosedLoop loop = testbed_.loop(phase, std::move(plugins.filter), std::move(plugins.controller));
    EpisodeCost cost(loop.match(ClosedLoop::subject), testbed_.steps, std::move(plugins.cost));
    return {std::move(loop), std::move(cost)};
  }

  Testbed testbed_;
  PluginSpec filter_, controller_;
  Checkpoints& checkpoints_;
  const std::function<void(double)>& progress_;
  std::mutex progress_mutex_;
  tbb::enumerable_thread_specific<BackwardPass> backward_;
  tbb::enumerable_thread_specific<LikelihoodRatio> likelihood_ratio_;
  tbb::enumerable_thread_specific<Rollout> validation_;
};

}  // namespace

TrainedPolicy train(const TrainingJob& job, int threads, Checkpoints& checkpoints,
                    const std::function<void(double)>& progress) {
  Stopwatch::is_off = true;
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  return tbb::task_arena(threads).execute([&] {
    TrainingGym gym(job, checkpoints, progress);
    const auto controller = gym.make_controller(*gym.make_filter());
    TrainedPolicy policy{
        controller->learner()->train(gym, Streams(job.testbed->seed, Phase::training).weights)};
    if (!all_finite(policy.weights)) throw std::runtime_error("the weights are not finite");
    if (job.has_fallback) policy.comparison = gym.compare(policy.weights);
    return policy;
  });
}

}  // namespace filterbench::host
