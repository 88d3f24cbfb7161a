#include "filterbench/model.hpp"
#include "systems.hpp"

namespace filterbench {
namespace {

/// An aircraft turns at an unknown, slowly changing rate, and a radar at the origin tracks it.
class CoordinatedTurn : public Model<CoordinatedTurn> {
 public:
  static constexpr Sizes sizes{.states = 5, .channels = 2, .controls = 0};

  static Declaration declare() {
    return {
        "coordinated-turn",
        "A target that turns at an unknown rate, seen in range and bearing",
        citations::cubature,
        {{"intensity", Type::number, "0.1", "Spectral density of the acceleration, per axis", at_least(0)},
         {"turn_intensity", Type::number, "1.75e-4", "Spectral density of the change in turn rate",
          at_least(0)},
         {"range_sd", Type::number, "10", "Standard deviation of the range", positive()},
         {"bearing_sd", Type::number, "0.0031622776601683794", "Of the bearing, in radians", positive()},
         {"dt", Type::number, "1", "Time per step", positive()},
         {"prior", Type::mixture, optional,
          "The state at step 0; if left out, mean (1000, 300, 1000, 0, -3 degrees) and variances (100, "
          "10, 100, 10, 1e-4)"}}};
  }

  explicit CoordinatedTurn(const Arguments& arguments)
      : Model(
            {.states = {{"x", "vx", "y", "vy", "turn_rate"}},
             .channels = {{"range", "bearing"}, {0, 2 * pi}},
             .prior = arguments.has("prior") ? distribution(arguments, "prior", 5) : usual_prior(),
             .observation_noise = white_noise({arguments.number("range_sd"), arguments.number("bearing_sd")}),
             .scored_states = {"x", "y"},
             .steps = 100,
             .dt = arguments.number("dt")}),
        intensity_(arguments.number("intensity")),
        turn_intensity_(arguments.number("turn_intensity")) {}

  [[nodiscard]] Gaussians process_noise(double dt) const override {
    Matrix covariance(5, 5);
    for (const int position : {0, 2}) set_white_acceleration(covariance, position, intensity_, dt);
    covariance(4, 4) = turn_intensity_ * dt;
    return zero_mean(covariance);
  }

  /// The target moves along the arc's chord, which points half way through the turn. Written so, nothing is
  /// divided by the turn rate.
  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    const T half_turn = 0.5 * at.step.dt * at.x[4], chord = at.step.dt * sinc(half_turn);
    const auto [s, c] = sincos(half_turn);
    const T vx = c * at.x[1] - s * at.x[3], vy = s * at.x[1] + c * at.x[3];
    x[0] = at.x[0] + chord * vx;
    x[1] = c * vx - s * vy;
    x[2] = at.x[2] + chord * vy;
    x[3] = s * vx + c * vy;
    x[4] = at.x[4];
  }

  template <class T>
  void observe(const Point<T>& at, std::span<T> y) const {
    y[0] = sqrt(square(at.x[0]) + square(at.x[2]));
    y[1] = atan2(at.x[2], at.x[0]);
  }

  [[nodiscard]] std::vector<Path> paths(ConstBlock states, ConstBlock /*known*/) const override {
    const auto along = [&](int row) {
      return std::vector(states.row(row), states.row(row) + states.columns);
    };
    return {{"target", along(0), along(2)}};
  }

 private:
  static Gaussians usual_prior() {
    return {{1, {1000, 300, 1000, 0, -3 * pi / 180}, Matrix::diagonal({100, 10, 100, 10, 1e-4})}};
  }

  double intensity_, turn_intensity_;
};

}  // namespace

Plugin coordinated_turn_system() { return plugin<CoordinatedTurn>(); }

}  // namespace filterbench
