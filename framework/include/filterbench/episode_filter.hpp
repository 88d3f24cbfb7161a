// The plain way to write a filter: for one episode, in ordinary Eigen. `Batched` makes it a `Filter`.
//
//   struct Mine {
//     static Declaration declare();
//     explicit Mine(const Arguments&);  // each episode gets a copy of this object
//     void start(Episode&);
//     void predict(Episode&);
//     double update(Episode&);          // returns log p(y | the past); or void. Only if a channel reports
//     const Normal& belief() const;     // or a std::vector<Normal>, or Particles
//   };
//
//   FILTERBENCH_LIBRARY(plugin<Batched<Mine>>())
//
// To look at the coming observation, write `void predict(Episode&, Episode* coming)`. `coming` answers as the
// episode will in `update`, and that update follows before anybody sees the belief. It is null if there is
// nothing to see.
//
// A filter of `Particles` takes its noises from `draw_transition` and `log_observation_density`, which are
// right for every noise. If it means to use only one covariance for all its particles, as an ensemble Kalman
// filter does, it says so with `static constexpr bool assumes_gaussian_noise = true`.
//
// Rotations do not add as vectors do. A filter that moves, subtracts and averages states only through its
// episode is right on them, and says so with `static constexpr bool on_rotations = true`.
#pragma once

#include "filterbench/episode.hpp"
#include "filterbench/episode/gathered_belief.hpp"
#include "filterbench/forecast.hpp"
#include "filterbench/history.hpp"
#include "filterbench/plugin.hpp"

namespace filterbench {

template <class One, class Interface = Filter>
class Batched : public Interface {
 public:
  static Declaration declare() { return One::declare(); }

  explicit Batched(const Arguments& arguments)
      : prototype_(arguments),
        episode_(arguments.system(), assumes_gaussian_noise),
        coming_(arguments.system(), assumes_gaussian_noise),
        forecast_(arguments.system()),
        gathered_(arguments.system().description().states.size()) {
    const System& system = arguments.system();
    arguments.require(
        on_rotations || !system.description().states.is_curved(), "",
        "is not written for rotations; use the episode's plus, difference and mean, and declare "
        "on_rotations (see episode_filter.hpp)");
    if (system.sensor() == nullptr && system.disturbance() == nullptr &&
        system.process_covariance().map == nullptr && system.observation_covariance().map == nullptr)
      return;
    const std::string refusal = try_first_steps(system);
    arguments.require(refusal.empty(), "", refusal);
  }

  [[nodiscard]] FilterTraits traits() const override {
    return {.form = of_particles ? Form::particles : Form::mixture,
            .batch = of_particles ? 4 : 64,
            .gives_likelihood = gives_likelihood,
            .plain = true,
            .any_model = true,
            .gives_innovations = !looks_ahead && forecast_.is_possible()};
  }

  void start(int episodes, Random random) override {
    deferred_random_.reset();
    filters_.clear();
    for (int e = 0; e < episodes; ++e) filters_.push_back(prototype_);
    memories_.resize(episodes);
    for_each_at_rest(random, [](One& filter, Episode& episode) { filter.start(episode); });
  }

  void predict(const Step& step, Random random) override {
    if constexpr (looks_ahead) {
      finish_prediction(false);
      deferred_step_.assign(step);
      deferred_random_ = random;
    } else {
      episode_.begin(Stage::predict, step, random);
      for_each_episode([&](One& filter, int /*e*/) { filter.predict(episode_); });
    }
  }

  void update(const Step& step, const Observation& y, Random random, Block log_likelihood) override {
    if constexpr (looks_ahead) {
      coming_.begin(Stage::update, step, random.fork(0), y);
      finish_prediction(true);
    }
    episode_.begin(Stage::update, step, random, y);
    if constexpr (gives_likelihood) {
      fill(log_likelihood, 0);
      for_each_episode([&](One& filter, int e) { log_likelihood(0, e) = filter.update(episode_); });
    } else {
      for_each_episode([&](One& filter, int /*e*/) { filter.update(episode_); });
    }
  }

  [[nodiscard]] Belief belief() override {
    if constexpr (looks_ahead) finish_prediction(false);
    return belief_ ? *belief_ : belief_.emplace(gather(filters_));
  }

  void innovations(const Step& step, const Observation& y, const Innovations& out) override {
    forecast_.innovations(step, y, belief(), out);
  }

 protected:
  /// Calls `visit(filter, episode)` for each, outside any step.
  void for_each_at_rest(Random random, auto visit) {
    episode_.begin(Stage::start, {}, random);
    for_each_episode([&](One& filter, int /*e*/) { visit(filter, episode_); });
  }

  /// The beliefs of these objects, one for each episode, as the host reads them.
  Belief gather(auto& holders) {
    belief_.reset();
    if constexpr (of_particles) {
      return gathered_.of_particles(holders, assumes_gaussian_noise);
    } else {
      return gathered_.of_normals(holders);
    }
  }

 private:
  using Stage = Episode::Stage;
  using OwnBelief = std::remove_cvref_t<decltype(std::declval<One&>().belief())>;
  static constexpr bool of_particles = std::same_as<OwnBelief, Particles>;
  static constexpr bool gives_likelihood =
      !std::is_void_v<decltype(std::declval<One&>().update(std::declval<Episode&>()))>;
  static constexpr bool looks_ahead = requires(One& one, Episode& now) { one.predict(now, &now); };
  static constexpr bool on_rotations = requires { requires One::on_rotations; };
  static constexpr bool assumes_gaussian_noise =
      !of_particles || requires { requires One::assumes_gaussian_noise; };

  void for_each_episode(auto stage) {
    belief_.reset();
    for (int e = 0; e < std::ssize(filters_); ++e) {
      if (episode_.select(e, memories_[e], [&] { return belief_mean(e); })) stage(filters_[e], e);
    }
  }

  /// A filter that looks ahead predicts only at the next call, which shows whether an observation comes.
  void finish_prediction(bool is_observed) {
    if (!deferred_random_) return;
    episode_.begin(Stage::predict, deferred_step_.get(), *std::exchange(deferred_random_, std::nullopt));
    for_each_episode([&](One& filter, int e) {
      coming_memory_.prediction = memories_[e].prediction;
      const bool comes = is_observed && coming_.select(e, coming_memory_, [&] { return belief_mean(e); });
      filter.predict(episode_, comes ? &coming_ : nullptr);
    });
  }

  VectorXd belief_mean(int episode) {
    const OwnBelief& own = filters_[episode].belief();
    if constexpr (of_particles) {
      return episode_.mean(own);
    } else if constexpr (std::same_as<OwnBelief, Normal>) {
      return own.mean;
    } else {
      Particles means{MatrixXd(episode_.states_.size(), own.size()), VectorXd(own.size())};
      for (int c = 0; const Normal& normal : own) {
        require_shape(normal.mean.size() == means.x.rows());
        means.x.col(c) = normal.mean;
        means.weights[c++] = normal.weight;
      }
      return episode_.mean(means);
    }
  }

  /// Only running the filter shows what it asks for. Returns why this system cannot give that, if it cannot.
  std::string try_first_steps(const System& system) {
    const Description& described = system.description();
    Buffer x(described.states.size(), 1), y(described.channels.size(), 1), log_likelihood(1, 1),
        controls(described.controls.size(), 1), known(static_cast<int>(described.known.size()), 1);
    const std::vector<int> channels = indices(described.channels.size());
    const Step step{0, 0, described.dt, controls.block(), known.block()};
    Random random(0);
    try {
      system.known_inputs(0, random, known.block());
      Sampler().draw_prior(described, random, x.block());
      ObservationModel(system).draw(step, x.block(), random, y.block());
      Batched::start(1, random.fork(0));
      if (described.observed_at_start)
        Batched::update(step, {y.block(), channels}, random.fork(1), log_likelihood.block());
      Batched::predict(step, random.fork(2));
      Batched::update(step.arrival(), {y.block(), channels}, random.fork(3), log_likelihood.block());
    } catch (const Unavailable& lack) {
      return lack.reason();
    } catch (const std::exception&) {
      return "";  // these inputs are made up, so it is for the run to fail
    }
    return "";
  }

  One prototype_;
  std::vector<One> filters_;
  std::vector<Episode::Memory> memories_;
  Episode episode_, coming_;
  Episode::Memory coming_memory_;
  StoredStep deferred_step_;
  std::optional<Random> deferred_random_;  ///< while a prediction waits
  Forecast forecast_;
  GatheredBelief gathered_;
  std::optional<Belief> belief_;
};

}  // namespace filterbench
