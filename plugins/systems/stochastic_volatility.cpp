#include "filterbench/model.hpp"
#include "filterbench/sensor.hpp"
#include "systems.hpp"

namespace filterbench {
namespace {

/// x' = mu + rho (x - mu) + sigma w is the log variance of a return y ~ N(0, e^x).
class StochasticVolatility : public Model<StochasticVolatility> {
 public:
  static constexpr Sizes sizes{.states = 1, .channels = 1, .controls = 0};

  static Declaration declare() {
    return {"stochastic-volatility",
            "Returns whose log variance is the state, which starts in its stationary law",
            "Pitt and Shephard (1999), Filtering via simulation: auxiliary particle filters",
            {{"mu", Type::number, "-1.02", "Mean of the log variance"},
             {"rho", Type::number, "0.9702", "Its correlation from step to step", between(-1, 1)},
             {"sigma", Type::number, "0.178", "Standard deviation of its innovations", positive()}}};
  }

  explicit StochasticVolatility(const Arguments& arguments)
      : Model({.states = {{"x"}},
               .channels = {{"y"}},
               .prior = stationary(arguments),
               .process_noise = white_noise({arguments.number("sigma")})}),
        mu_(arguments.number("mu")),
        rho_(arguments.number("rho")) {}

  [[nodiscard]] const Sensor* sensor() const override { return &sensor_; }

  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    x[0] = mu_ + rho_ * (at.x[0] - mu_);
  }

  template <class T>
  void observe(const Point<T>& /*at*/, std::span<T> y) const {
    y[0] = 0.0;
  }

 private:
  struct Volatility {
    void operator()(const auto& at, auto scale) const { scale[0] = exp(0.5 * at.x[0]); }
  };

  static Gaussians stationary(const Arguments& arguments) {
    const double forgotten = 1 - square(arguments.number("rho"));
    arguments.require(forgotten > 0, "rho",
                      "must lie strictly between -1 and 1, for a stationary law to exist");
    return {{1, {arguments.number("mu")}, Matrix::diagonal({square(arguments.number("sigma")) / forgotten})}};
  }

  double mu_, rho_;
  DerivedMap<Volatility, 1, 0, 1> volatility_{Volatility()};
  ScaledSensor sensor_{*this, volatility_, ScaledSensor::Family::gaussian};
};

}  // namespace

Plugin stochastic_volatility_system() { return plugin<StochasticVolatility>(); }

}  // namespace filterbench
