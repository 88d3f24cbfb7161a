#include "filterbench/model.hpp"
#include "systems.hpp"

namespace filterbench {
namespace {

/// An observer on a circle finds its angle from the bearing of one landmark (Baglietto et al., equation 15).
class CircleLocalization : public Model<CircleLocalization> {
 public:
  static constexpr Sizes sizes{.states = 1, .channels = 1, .controls = 1};

  static Declaration declare() {
    return {"circle-localization",
            "An observer on a circle finds its angle from the bearing of a landmark",
            citations::active_estimation,
            {{"radius", Type::number, "1", "Radius of the circle", positive()},
             {"landmark", Type::numbers, "[2, 0]", "Position of the landmark"},
             {"process_sd", Type::number, "0.01", "Standard deviation of each move, in radians", at_least(0)},
             {"observation_sd", Type::number, "0.05", "Standard deviation of the bearing, in radians",
              positive()},
             {"max_control", Type::number, "0.08", "Largest move per step, in radians", at_least(0)}}};
  }

  explicit CircleLocalization(const Arguments& arguments)
      : Model({.states = {{"angle"}, {2 * pi}},
               .channels = {{"bearing"}, {pi}},  // an arctangent gives the line of sight, not its sense
               .controls = {{"move"}},
               .bound = {{arguments.number("max_control")}},
               .prior = {{1, {pi}, Matrix::diagonal({pi * pi / 3})}},
               .uniform_prior = true,
               .process_noise = white_noise({arguments.number("process_sd")}),
               .observation_noise = white_noise({arguments.number("observation_sd")}),
               .steps = 18}),
        radius_(arguments.number("radius")),
        landmark_(plane_point(arguments, "landmark")) {}

  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    x[0] = at.x[0] + at.u[0];
  }

  template <class T>
  void observe(const Point<T>& at, std::span<T> y) const {
    const auto [sine, cosine] = sincos(at.x[0]);
    y[0] = wrap(atan2(landmark_[1] - radius_ * sine, landmark_[0] - radius_ * cosine), pi);
  }

 private:
  double radius_;
  std::array<double, 2> landmark_;
};

}  // namespace

Plugin circle_localization_system() { return plugin<CircleLocalization>(); }

}  // namespace filterbench
