// What the feedback particle filters share: the likelihood as a forcing, its division into stages, the flow
// under the constant gain, and the counts of their work. Particles are in the chart throughout.
#pragma once

#include "filters/ensemble/ensemble_update.hpp"
#include "filters/particles/singular_noise.hpp"

namespace filterbench::feedback {

class FeedbackFilter : public ParticleFilter {
 public:
  using ParticleFilter::ParticleFilter;

  void start(int episodes, Random random) override;
  [[nodiscard]] std::vector<EventCount> tallies() const override;

 protected:
  struct Work {
    double solves = 0, substeps = 0, unfinished = 0, recoveries = 0;
  };

  /// A power of the likelihood that the particles can take in at once.
  struct Stage {
    double power, log_likelihood, effective;
    ConstBlock weights;  ///< normalised
  };

  /// Moves the episode's particles, and returns log p(y | the past).
  virtual double steer(const Reading& reading, Random& random) = 0;

  /// After this many stages, the rest of an observation is taken at once and the update counts as unfinished.
  static constexpr int most_stages = 30;
  /// Of the particles, that a stage's weights keep effective.
  static constexpr double effective_share = 0.3;

  // Each result lasts until the next call of the same method.

  ConstBlock log_likelihoods(const Reading& reading, ConstBlock x);
  /// h(x) - y in units of the noise, a row per channel present.
  Block residuals(const Reading& reading, ConstBlock x);
  /// The highest power up to `most` whose importance weights keep this share of the particles effective.
  Stage next_stage(ConstBlock log_likelihoods, double most, double share);
  ConstBlock equal_weights(int count);

  /// Takes in this power of an additive observation under the constant gain, and returns the log of its mean.
  /// Given a stream, it also mixes the particles.
  double follow_constant_gain(const Reading& reading, Block x, double power, Random* random);

  /// Variances over the cloud, per channel and in units of the noise.
  struct Curvature {
    double not_affine, whole;  ///< of h
  };
  Curvature curvature(const Reading& reading, ConstBlock x);

  /// Without process noise, a cloud that nonlinear dynamics have torn from the state never finds it again. So
  /// after three implausible observations in a row, this widens it in the observed directions until the
  /// latest is plausible.
  void recover_if_lost(const Reading& reading, Block x);

  [[nodiscard]] Periods periods() const { return system_.description().states.periods; }
  /// Whether y - h(x) is one Gaussian, the same for every particle.
  [[nodiscard]] bool has_gaussian_noise();
  /// Whether the particles are enough to measure a cloud's covariance by their importance weights.
  [[nodiscard]] bool can_weigh() const;

  Work work_;
  bool is_unfinished_ = false;  ///< the update under way has had to cut something short

 private:
  double update_cloud(const Reading& reading, const Random& random) final;
  [[nodiscard]] bool has_curved_transition() const;
  void mix(Block anomalies, double angle, Random& random);

  bool may_get_lost_ = dimension() > 1 && has_singular_noise(system_) && has_curved_transition();
  std::vector<int> implausible_;  ///< in a row, for each episode
  EnsembleUpdate kalman_{system_.description(), observation_, chart_};
  Buffer log_likelihoods_, predicted_, residuals_, log_weights_, weights_, equal_weights_, probes_, picks_;
};

}  // namespace filterbench::feedback
