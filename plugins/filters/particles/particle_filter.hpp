// What particle filters share: a cloud per episode, drawn from the prior and moved by the system.
#pragma once

#include "filterbench/belief/chart.hpp"
#include "filterbench/belief/thinning.hpp"
#include "filterbench/forecast.hpp"
#include "filterbench/transition.hpp"

namespace filterbench {

/// One episode's observation, in which some channel is present.
struct Reading {
  const Step& step;
  const Observation& y;
  int episode;
};

class ParticleFilter : public Filter {
 public:
  ParticleFilter(const System& system, int particles)
      : system_(system),
        particles_(particles),
        transition_(system),
        observation_(system, Noise::collapsed),
        chart_(system.description().states),
        forecast_(system) {}

  [[nodiscard]] FilterTraits traits() const override {
    const int fitting_the_cache = 32768 / (dimension() + 2) / particles_;
    return {.form = Form::particles,
            .batch = std::clamp(fitting_the_cache, 1, max_lanes),
            .any_model = true,
            .gives_innovations = forecast_.is_possible()};
  }

  void start(int episodes, Random random) override {
    clouds_.resize(episodes);
    for (int e = 0; e < episodes; ++e) {
      Random own = random.of_episode(e);
      sampler_.draw_prior(system_.description(), own, clouds_[e].x.shape(dimension(), particles_));
      equalise(clouds_[e]);
      clouds_[e].likelihood_samples = infinity;
    }
  }

  void predict(const Step& step, Random random) override {
    for (int e = 0; e < std::ssize(clouds_); ++e) {
      Cloud& cloud = clouds_[e];
      if (std::isnan(cloud.weights.block()(0, 0)))
        continue;  // it has failed, and paths that explode are slow
      Random own = random.of_episode(e);
      before_moving(e, own);
      transition_.draw(inputs_.select(step, e), cloud.x.block(), own, spare());
      adopt_spare(cloud);
    }
  }

  void update(const Step& step, const Observation& y, Random random, Block log_likelihood) override {
    for (int e = 0; e < std::ssize(clouds_); ++e) {
      const Observation own = y.of_episode(e, own_channels_);
      log_likelihood(0, e) = own.present.empty() ? 0 : update_cloud({step, own, e}, random);
    }
  }

  [[nodiscard]] Belief belief() override {
    points_.clear();
    for (Cloud& cloud : clouds_)
      points_.push_back({.x = cloud.x.block(),
                         .weights = cloud.weights.block(),
                         .likelihood_samples = cloud.likelihood_samples,
                         .is_ensemble = is_ensemble()});
    return {.form = Form::particles, .episodes = static_cast<int>(clouds_.size()), .points = points_};
  }

  void innovations(const Step& step, const Observation& y, const Innovations& out) override {
    forecast_.innovations(step, y, belief(), out);
  }

 protected:
  struct Cloud {
    Buffer x, weights, log_weights;
    double likelihood_samples = infinity;  ///< see `Points`
  };

  /// Returns log p(y | the past). `random` is the batch's.
  virtual double update_cloud(const Reading& reading, const Random& random) = 0;
  [[nodiscard]] virtual bool is_ensemble() const { return false; }
  virtual void before_moving(int /*episode*/, Random& /*random*/) {}

  [[nodiscard]] int dimension() const { return system_.description().states.size(); }

  void equalise(Cloud& cloud) const {
    fill(cloud.weights.shape(1, particles_), 1.0 / particles_);
    fill(cloud.log_weights.shape(1, particles_), -std::log(particles_));
  }

  /// Room for a cloud's next positions.
  Block spare() { return spare_.shape(dimension(), particles_); }
  void adopt_spare(Cloud& cloud) { std::swap(cloud.x, spare_); }

  const System& system_;
  int particles_;
  std::vector<Cloud> clouds_;
  Transition transition_;
  ObservationModel observation_;
  CloudChart chart_;
  EpisodeInputs inputs_;
  Sampler sampler_;

 private:
  Forecast forecast_;
  Buffer spare_;
  std::vector<int> own_channels_;
  std::vector<Points> points_;
};

}  // namespace filterbench
