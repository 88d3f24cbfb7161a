// What the ensemble Kalman filters share: their parameters, and all but the analysis itself.
#pragma once

#include "ensemble_update.hpp"
#include "filters/filters.hpp"

namespace filterbench {

class EnsembleFilter : public ParticleFilter {
 protected:
  using Joint = EnsembleUpdate::Joint;

  static std::vector<Parameter> shared_parameters() {
    return {{"members", Type::integer, "100", "Size of the ensemble", between(2, 1e7)},
            {"inflation", Type::number, "1", "Scales the anomalies after each update", positive()}};
  }

  explicit EnsembleFilter(const Arguments& arguments)
      : ParticleFilter(with_additive_noise(arguments), arguments.integer("members")),
        inflation_(arguments.number("inflation")) {
    const Description& system = system_.description();
    if (system_.observation_noise(system.dt).size() > 1)
      require_dense_size(arguments, system.channels.size(), "channels",
                         "give it a model whose observation noise is not a mixture");
  }

  /// See `EnsembleUpdate::Analysis`.
  virtual double analyse(const Joint& joint, Random& random) = 0;

 private:
  double update_cloud(const Reading& reading, const Random& random) final {
    Cloud& cloud = clouds_[reading.episode];
    Random own = random.of_episode(reading.episode);
    chart_.enter(cloud.x.block(), cloud.weights.block());
    const double log_likelihood = update_.apply(reading, cloud.x.block(), {.inflation = inflation_},
                                                [&](const Joint& joint) { return analyse(joint, own); });
    chart_.leave(cloud.x.block());
    return log_likelihood;
  }

  [[nodiscard]] bool is_ensemble() const final { return true; }

  double inflation_;
  EnsembleUpdate update_{system_.description(), observation_, chart_};
};

}  // namespace filterbench
