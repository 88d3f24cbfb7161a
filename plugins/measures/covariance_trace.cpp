#include "measures.hpp"
#include "moment_measure.hpp"

namespace filterbench {
namespace {

struct CovarianceTrace : MomentMeasure<CovarianceTrace> {
  static Declaration declare() {
    return {"covariance-trace", "Sum of the belief's variances", "", {states_parameter(UsualStates::all)}};
  }

  explicit CovarianceTrace(const Arguments& arguments)
      : MomentMeasure(arguments, chosen_states(arguments, UsualStates::all), Entries::variances) {}

  [[nodiscard]] MeasureTraits own_traits() const override {
    return {.meaning = Meaning::claim, .differentiable = true};
  }

  static auto formula(auto at, ConstBlock /*truth*/, ConstBlock /*mean*/, ConstBlock variances) {
    auto total = at.load(variances, 0);
    for (int i = 1; i < variances.rows; ++i) total += at.load(variances, i);
    return total;
  }
};

}  // namespace

Plugin covariance_trace_measure() { return plugin<CovarianceTrace>(); }

}  // namespace filterbench
