#include "filterbench/model.hpp"
#include "systems.hpp"

namespace filterbench {
namespace {

/// A ship circles the origin, pushed out from it and turned back beyond a range of 9. Euler-Maruyama steps.
class Ship : public Model<Ship> {
 public:
  static constexpr Sizes sizes{.states = 2, .channels = 1, .controls = 0};

  static Declaration declare() {
    return {"ship",
            "A circling ship seen through its line of bearing, which leaves two opposite modes",
            "",
            {{"diffusion_sd", Type::number, "0.4", "Of each coordinate, per root of time", at_least(0)},
             {"observation_sd", Type::number, "0.32", "Of the bearing, in radians", positive()},
             {"dt", Type::number, "0.05", "Time per step", positive()}}};
  }

  explicit Ship(const Arguments& arguments)
      : Model({.states = Space::numbered("x", 2),
               .channels = {{"bearing"}, {pi}},
               .prior = {{1, {0.5, -0.5}, Matrix::diagonal({1, 1})}},
               .observation_noise = white_noise({arguments.number("observation_sd")}),
               .steps = 165,
               .dt = arguments.number("dt")}),
        diffusion_(arguments.number("diffusion_sd")) {}

  [[nodiscard]] Gaussians process_noise(double dt) const override {
    return white_noise(std::vector(2, diffusion_ * std::sqrt(dt)));
  }

  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    const T squared = square(at.x[0]) + square(at.x[1]);
    const T outward = 2.0 / squared - select(plain(squared) > 81.0, 50.0, 0.0) * inverse_sqrt(squared);
    x[0] = at.x[0] + at.step.dt * (outward * at.x[0] - at.x[1]);
    x[1] = at.x[1] + at.step.dt * (outward * at.x[1] + at.x[0]);
  }

  template <class T>
  void observe(const Point<T>& at, std::span<T> y) const {
    y[0] = wrap(atan2(at.x[1], at.x[0]), pi);
  }

 private:
  double diffusion_;
};

}  // namespace

Plugin ship_system() { return plugin<Ship>(); }

}  // namespace filterbench
