#include "filterbench/model.hpp"
#include "systems.hpp"

namespace filterbench {
namespace {

/// The observation hides the sign, so the posterior often has two modes.
class GrowthModel : public Model<GrowthModel> {
 public:
  static constexpr Sizes sizes{.states = 1, .channels = 1, .controls = 0};

  static Declaration declare() {
    return {"growth-model",
            "The univariate nonstationary growth model, seen through its square",
            "Hartikainen, Solin and Sarkka (2011), Optimal filtering with Kalman filters and smoothers: a "
            "manual for the Matlab toolbox EKF/UKF",
            {{"Q", Type::mixture, "1", "Process noise"},
             {"R", Type::mixture, "1", "Observation noise"},
             prior_parameter(R"({"mean": [0.1], "covariance": [[1]]})")}};
  }

  explicit GrowthModel(const Arguments& arguments)
      : Model({.states = {{"x"}},
               .channels = {{"y"}},
               .prior = distribution(arguments, "prior", 1),
               .process_noise = distribution(arguments, "Q", 1),
               .observation_noise = channel_noise(arguments, 1),
               .steps = 500,
               .observed_at_start = false}) {}

  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    x[0] = 0.5 * at.x[0] + 25.0 * at.x[0] / (1.0 + square(at.x[0])) + 8 * std::cos(1.2 * at.step.index);
  }

  template <class T>
  void observe(const Point<T>& at, std::span<T> y) const {
    y[0] = 0.05 * square(at.x[0]);
  }
};

}  // namespace

Plugin growth_model_system() { return plugin<GrowthModel>(); }

}  // namespace filterbench
