// The measures of how far the belief's mean is from the truth.
#include "measures.hpp"
#include "moment_measure.hpp"

namespace filterbench {
namespace {

/// `Derived::of_squares` turns the sum of the squared errors into the score. A mean needs no marginal.
template <class Derived>
class MeanError : public MomentMeasure<MeanError<Derived>> {
 public:
  explicit MeanError(const Arguments& arguments)
      : MomentMeasure<MeanError>(arguments, indices(arguments.dimension()), std::nullopt),
        scored_(chosen_states(arguments, UsualStates::scored)) {}

  [[nodiscard]] auto formula(auto at, ConstBlock truth, ConstBlock mean, ConstBlock /*covariance*/) const {
    NumberOf<decltype(at)> total = 0.0;
    for (const int i : scored_)
      total += square(wrap(at.load(mean, i) - at.load(truth, i), this->periods()[i]));
    return static_cast<const Derived*>(this)->of_squares(total);
  }

 protected:
  static Parameter states_to_score() { return states_parameter(UsualStates::scored); }

  std::vector<int> scored_;
};

template <bool root>
struct SquaredError : MeanError<SquaredError<root>> {
  using MeanError<SquaredError>::MeanError;

  static Declaration declare() {
    return {root ? "rmse" : "mse",
            root ? "Root of the mean of mse, over the episodes and for a time average over the steps too"
                 : "Squared error of the belief's mean, summed over the states",
            "",
            {SquaredError::states_to_score()}};
  }

  [[nodiscard]] MeasureTraits own_traits() const override {
    return {.truth = this->scored_, .differentiable = true, .proper = true, .root = root};
  }

  static auto of_squares(auto total) { return total; }
};

struct SpatialRmse : MeanError<SpatialRmse> {
  using MeanError::MeanError;

  static Declaration declare() {
    return {
        "spatial-rmse",
        "Root of the mean over the states of the squared error, taken at each step, as in data assimilation",
        "",
        {states_to_score()}};
  }

  [[nodiscard]] MeasureTraits own_traits() const override {
    return {.truth = scored_, .differentiable = true};
  }

  [[nodiscard]] auto of_squares(auto total) const {
    return sqrt(total * (1.0 / static_cast<double>(scored_.size())));
  }
};

struct ErrorNorm : MeanError<ErrorNorm> {
  static Declaration declare() {
    return {"error",
            "Distance of the belief's mean from the truth",
            "",
            {states_to_score(),
             {"quantile", Type::number, optional,
              "Take this quantile over an episode's steps in place of their mean; 1 is the maximum",
              between(0, 1)}}};
  }

  explicit ErrorNorm(const Arguments& arguments)
      : MeanError(arguments), quantile(arguments.given("quantile")) {}

  [[nodiscard]] MeasureTraits own_traits() const override {
    return {.truth = scored_, .differentiable = true, .quantile = quantile};
  }

  static auto of_squares(auto total) { return sqrt(total); }

  std::optional<double> quantile;
};

}  // namespace

Plugin mse_measure() { return plugin<SquaredError<false>>(); }
Plugin rmse_measure() { return plugin<SquaredError<true>>(); }
Plugin spatial_rmse_measure() { return plugin<SpatialRmse>(); }
Plugin error_measure() { return plugin<ErrorNorm>(); }

}  // namespace filterbench
