#include "chosen_states.hpp"
#include "measures.hpp"
#include "moment_measure.hpp"

namespace filterbench {
namespace {

template <bool root>
class SquaredError : public MomentMeasure<SquaredError<root>> {
 public:
  static Declaration declare() {
    return {root ? "rmse" : "mse",
            root ? "Root of mse, taken at each step"
                 : "Squared error of the belief's mean, averaged over the states",
            "",
            {states_parameter()}};
  }

  explicit SquaredError(const Arguments& arguments)
      : MomentMeasure<SquaredError>(arguments, std::nullopt), states_(chosen_states(arguments)) {}

  [[nodiscard]] MeasureTraits traits() const override { return {.truth = states_, .differentiable = true}; }

  [[nodiscard]] auto formula(auto at, ConstBlock truth, ConstBlock mean, ConstBlock /*covariance*/) const {
    NumberOf<decltype(at)> total = 0.0;
    for (const int i : states_)
      total += square(wrap(at.load(mean, i) - at.load(truth, i), this->periods_[i]));
    total *= 1.0 / static_cast<double>(states_.size());
    return root ? sqrt(total) : total;
  }

 private:
  std::vector<int> states_;
};

}  // namespace

Plugin mse_measure() { return plugin<SquaredError<false>>(); }
Plugin rmse_measure() { return plugin<SquaredError<true>>(); }

}  // namespace filterbench
