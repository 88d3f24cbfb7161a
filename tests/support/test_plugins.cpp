// Plugins for the tests, built as a stranger's would be.
#include "filterbench/filter.hpp"

#include "filterbench/model.hpp"
#include "filterbench/plugin.hpp"

namespace filterbench {
namespace {

/// A steered heading and its rate, nonlinear in everything, seen through a compass and a second channel.
class Compass : public Model<Compass> {
 public:
  static Declaration declare() {
    return {"compass", "", "", {{"start", Type::number, "0", "Mean of the first heading"}}};
  }

  explicit Compass(const Arguments& arguments)
      : Model({.states = {{"heading", "rate"}, {2 * pi, 0}},
               .channels = {{"compass", "log"}, {2 * pi, 0}},
               .controls = {{"push"}},
               .bound = {{0.5}},
               .prior = {{1, {arguments.number("start"), 0}, Matrix::diagonal({0.09, 0.04})}},
               .process_noise = white_noise({0.05, 0.05}),
               .observation_noise = white_noise({0.2, 0.3}),
               .steps = 8}) {}

  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    x[0] = wrap(at.x[0] + 0.5 * tanh(at.x[1]), 2 * pi);
    x[1] = 0.9 * at.x[1] + sin(at.u[0]) / sqrt(1.0 + square(at.x[1]));
  }

  template <class T>
  void observe(const Point<T>& at, std::span<T> y) const {
    y[0] = wrap(at.x[0], 2 * pi);
    y[1] = log(1.0 + exp(at.x[1]));
  }
};

/// A random walk whose noise grows with the interval, and that turns to NaN beyond `edge`.
class Cliff : public Model<Cliff> {
 public:
  static constexpr Sizes sizes{.states = 1, .channels = 1, .controls = 0};

  static Declaration declare() {
    return {"cliff", "", "", {{"edge", Type::number, "1e9", "Where the model breaks"}}};
  }

  explicit Cliff(const Arguments& arguments)
      : Model({.states = {{"x"}},
               .channels = {{"y"}},
               .prior = white_noise({1}),
               .observation_noise = white_noise({1}),
               .steps = 4}),
        edge_(arguments.number("edge")) {}

  [[nodiscard]] Gaussians process_noise(double dt) const override { return white_noise({std::sqrt(dt)}); }

  template <class T>
  void next(const Point<T>& at, std::span<T> x) const {
    x[0] = at.x[0] + select(plain(at.x[0]) > edge_, not_a_number, 0.0);
  }

  template <class T>
  void observe(const Point<T>& at, std::span<T> y) const {
    y[0] = at.x[0];
  }

 private:
  double edge_;
};

struct Thrower : Filter {
  static Declaration declare() { return {"thrower", ""}; }
  explicit Thrower(const Arguments& /*arguments*/) {}

  [[nodiscard]] FilterTraits traits() const override { return {.gives_likelihood = false}; }
  void start(int /*episodes*/, Random /*random*/) override { throw std::runtime_error("not today"); }
  void predict(const Step& /*step*/, Random /*random*/) override {}
  void update(const Step& /*step*/, const Observation& /*y*/, Random /*random*/,
              Block /*log_likelihood*/) override {}
  [[nodiscard]] Belief belief() override { return {}; }
};

}  // namespace
}  // namespace filterbench

FILTERBENCH_LIBRARY(filterbench::plugin<filterbench::Compass>(), filterbench::plugin<filterbench::Cliff>(),
                    filterbench::plugin<filterbench::Thrower>())
