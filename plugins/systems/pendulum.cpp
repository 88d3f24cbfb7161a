#include "filterbench/model.hpp"
#include "systems.hpp"

namespace filterbench {
namespace {

/// Euler steps of a pendulum under white-noise acceleration, seen through its horizontal displacement. The
/// angle is not wrapped, as in the source.
class Pendulum : public Model<Pendulum> {
 public:
  static constexpr Sizes sizes{.states = 2, .channels = 1, .controls = 0};

  static Declaration declare() {
    return {"pendulum",
            "A noisy pendulum, seen through the sine of its angle",
            citations::bayesian_filtering,
            {{"g", Type::number, "9.81", "Gravity over length"},
             {"intensity", Type::number, "0.01", "Spectral density of the random acceleration", at_least(0)},
             {"R", Type::mixture, "0.1", "Observation noise"},
             {"dt", Type::number, "0.01", "Time per step", positive()},
             prior_parameter(R"({"mean": [1.5, 0], "covariance": [[0.01, 0], [0, 0.01]]})")}};
  }

  explicit Pendulum(const Arguments& arguments)
      : Model({.states = {{"angle", "rate"}},
               .channels = {{"y"}},
               .prior = distribution(arguments, "prior", 2),
               .observation_noise = channel_noise(arguments, 1),
               .steps = 500,
               .dt = arguments.number("dt")}),
        g_(arguments.number("g")),
        intensity_(arguments.number("intensity")) {}

  [[nodiscard]] Gaussians process_noise(double dt) const override {
    Matrix covariance(2, 2);
    set_white_acceleration(covariance, 0, intensity_, dt);
    return zero_mean(covariance);
  }

  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    x[0] = at.x[0] + at.step.dt * at.x[1];
    x[1] = at.x[1] - g_ * at.step.dt * sin(at.x[0]);
  }

  template <class T>
  void observe(const Point<T>& at, std::span<T> y) const {
    y[0] = sin(at.x[0]);
  }

 private:
  double g_, intensity_;
};

}  // namespace

Plugin pendulum_system() { return plugin<Pendulum>(); }

}  // namespace filterbench
