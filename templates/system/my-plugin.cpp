// A cart with drag, pushed along a rail and seen through its range from a mast. Write f and h once; their
// vector form and derivatives follow. filterbench/model.hpp has the rules.
#include "filterbench/model.hpp"
#include "filterbench/plugin.hpp"

namespace {

using namespace filterbench;

class MyPlugin : public Model<MyPlugin> {
 public:
  static constexpr Sizes sizes{.states = 2, .channels = 1, .controls = 1};

  static Declaration declare() {
    return {"my-plugin",
            "A cart seen through its range from a mast",
            "",
            {{"height", Type::number, "2", "Of the mast", positive()}}};
  }

  explicit MyPlugin(const Arguments& arguments)
      : Model({.states = {{"position", "speed"}},
               .channels = {{"range"}},
               .controls = {{"push"}},
               .bound = {{1}},
               .prior = {{1, {5, 0}, Matrix::diagonal({1, 0.1})}},
               .observation_noise = white_noise({0.1}),
               .steps = 50,
               .dt = 0.1}),
        height_(arguments.number("height")) {}

  [[nodiscard]] Gaussians process_noise(double dt) const override {
    return white_noise({0.01 * std::sqrt(dt), 0.1 * std::sqrt(dt)});
  }

  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    x[0] = at.x[0] + at.step.dt * at.x[1];
    x[1] = at.x[1] + at.step.dt * (at.u[0] - tanh(at.x[1]));
  }

  template <class T>
  void observe(const Point<T>& at, std::span<T> y) const {
    y[0] = sqrt(square(at.x[0]) + square(height_));
  }

 private:
  double height_;
};

}  // namespace

FILTERBENCH_LIBRARY(plugin<MyPlugin>())
