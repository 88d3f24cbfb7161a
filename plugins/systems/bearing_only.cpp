#include "filterbench/c_export.hpp"
#include "filterbench/model.hpp"
#include "filterbench/random.hpp"
#include "systems.hpp"

namespace filterbench {
namespace {

/// The state is a target's position relative to an observer that sees only its bearing (Baglietto et al.,
/// section V-B).
class BearingOnly : public Model<BearingOnly>, public Exportable<BearingOnly> {
 public:
  static constexpr Sizes sizes{.states = 2, .channels = 1, .controls = 2};

  static Declaration declare() {
    return {"bearing-only",
            "An observer manoeuvres to locate a moving target from its bearing",
            citations::active_estimation,
            {{"centre", Type::numbers, "[15, 0]", "Centre of the prior, a 4 x 4 lattice of equal Gaussians"},
             {"prior_spacing", Type::number, "2", "Spacing of that lattice", at_least(0)},
             {"prior_sd", Type::number, "1.2", "Standard deviation of each of its Gaussians", positive()},
             {"prior", Type::mixture, optional, "Any other prior, in place of the lattice"},
             {"process_sd", Type::number, "0.05", "Standard deviation of each move, per axis", at_least(0)},
             {"observation_sd", Type::number, "0.02", "Standard deviation of the bearing, in radians",
              positive()},
             {"max_control", Type::number, "0.5", "Longest move of the observer per step", at_least(0)},
             {"target_speed", Type::number, "0.1",
              "The target's move per step, in a direction drawn per episode", at_least(0)},
             {"turn_rate", Type::number, "0", "The target's turn per step, in radians"}}};
  }

  explicit BearingOnly(const Arguments& arguments)
      : Model({.states = {{"x", "y"}},
               .channels = {{"bearing"}, {2 * pi}},
               .controls = {{"move_x", "move_y"}},
               .bound = {std::vector(2, arguments.number("max_control")), ControlBound::ball},
               .known = {"target_vx", "target_vy"},
               .features = {"log_range", "log_sd_along", "log_sd_across", "correlation", "velocity_along",
                            "velocity_across"},
               .prior = prior(arguments),
               .process_noise = white_noise(std::vector(2, arguments.number("process_sd"))),
               .observation_noise = white_noise({arguments.number("observation_sd")}),
               .steps = 18}),
        speed_(arguments.number("target_speed")),
        turn_rate_(arguments.number("turn_rate")) {}

  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    for (int i = 0; i < 2; ++i) x[i] = at.x[i] - at.u[i] + at.known(i);
  }

  template <class T>
  void observe(const Point<T>& at, std::span<T> y) const {
    y[0] = atan2(at.x[1], at.x[0]);
  }

  /// Along and across the line of sight, so that a policy need not learn each bearing separately.
  template <class T>
  void features(const Point<T>& at, std::span<T> out) const {
    const auto [c, s] = line_of_sight(at);
    const T &xx = at.x[2], &xy = at.x[3], &yy = at.x[4];
    const T along = c * c * xx + 2.0 * c * s * xy + s * s * yy, across = xx + yy - along;
    out[0] = log(c * at.x[0] + s * at.x[1]);
    out[1] = 0.5 * log(along);
    out[2] = 0.5 * log(across);
    out[3] = (c * s * (yy - xx) + (c * c - s * s) * xy) * inverse_sqrt(along * across);
    out[4] = (c * at.known(0) + s * at.known(1)) * inverse_speed_;
    out[5] = (c * at.known(1) - s * at.known(0)) * inverse_speed_;
  }

  template <class T>
  void frame(const Point<T>& at, std::span<T> u) const {
    const auto [c, s] = line_of_sight(at);
    u[0] = c * at.u[0] - s * at.u[1];
    u[1] = s * at.u[0] + c * at.u[1];
  }

  void known_inputs(int step, Random& random, Block velocity) const override {
    random.uniform(velocity.row_range(0, 1));
    sweep(velocity.columns, [&](Cursor at) {
      const auto [sine, cosine] = sincos(2 * pi * at.load(velocity, 0) + turn_rate_ * step);
      at.store(velocity, 0, speed_ * cosine);
      at.store(velocity, 1, speed_ * sine);
    });
  }

  /// The target starts at the origin.
  [[nodiscard]] std::vector<Path> paths(ConstBlock states, ConstBlock velocity) const override {
    Path target{"target"}, observer{"observer"};
    for (int k = 0; k < states.columns; ++k) {
      target.x.push_back(k == 0 ? 0 : target.x.back() + velocity(0, k - 1));
      target.y.push_back(k == 0 ? 0 : target.y.back() + velocity(1, k - 1));
      observer.x.push_back(target.x.back() - states(0, k));
      observer.y.push_back(target.y.back() - states(1, k));
    }
    return {target, observer};
  }

 private:
  template <class T>
  static std::array<T, 2> line_of_sight(const Point<T>& at) {
    const T scale = inverse_sqrt(square(at.x[0]) + square(at.x[1]));
    return {at.x[0] * scale, at.x[1] * scale};
  }

  static Gaussians prior(const Arguments& arguments) {
    if (arguments.has("prior")) {
      Gaussians given = arguments.mixture("prior", 2);
      arguments.require(given[0].mean.size() == 2, "prior", "must have 2 coordinates, x and y");
      return given;
    }
    const auto [x, y] = plane_point(arguments, "centre");
    const double spacing = arguments.number("prior_spacing"), variance = square(arguments.number("prior_sd"));
    constexpr std::array places{-1.5, -0.5, 0.5, 1.5};
    Gaussians lattice;
    for (const double i : places) {
      for (const double j : places) {
        lattice.push_back(
            {1.0 / 16, {x + i * spacing, y + j * spacing}, Matrix::diagonal({variance, variance})});
      }
    }
    return lattice;
  }

  double speed_, turn_rate_;
  double inverse_speed_ = inverse_or_zero(speed_);
};

}  // namespace

Plugin bearing_only_system() { return plugin<BearingOnly>(); }

}  // namespace filterbench
