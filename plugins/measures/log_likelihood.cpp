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
    return {.unit = "nats", .meaning = Meaning::log_reward, .cumulative = true, .needs_likelihood = true};
  }

  void score(const Scene& scene, Block out) override { copy(scene.log_likelihood, out); }
};

}  // namespace

Plugin log_likelihood_measure() { return plugin<LogLikelihood>(); }

}  // namespace filterbench
