#include "filterbench/belief/thinning.hpp"
#include "filterbench/measure.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

struct LogLikelihood : Measure {
  static Declaration declare() {
    return {"log-likelihood", "The filter's log density of the observations so far, in nats"};
  }

  explicit LogLikelihood(const Arguments& /*arguments*/) {}

  [[nodiscard]] MeasureTraits traits() const override {
    return {.unit = "nats",
            .meaning = Meaning::log_reward,
            .cumulative = true,
            .needs_likelihood = true,
            .proper = true,
            .doubt = "the likelihood rests on too few particles"};
  }

  /// The relative variance of a step's estimate is about 1 over its effective number of particles. Below 3
  /// the cloud has missed the likelihood's peak, by an amount that it cannot know.
  void score(const Scene& scene, Block out) override {
    copy(scene.log_likelihood, out);
    if (scene.belief.form != Form::particles || scene.present.empty() || scene.doubts.empty()) return;
    for (int e = 0; e < scene.belief.episodes; ++e) {
      const Points& cloud = scene.belief.points[e];
      if (std::min(cloud.likelihood_samples, effective_count(cloud.weights)) < 3)
        scene.doubts(0, e) = one_in_twenty;
    }
  }
};

}  // namespace

Plugin log_likelihood_measure() { return plugin<LogLikelihood>(); }

}  // namespace filterbench
