// Densities in the plane that are not products in any coordinates.
#include "filterbench/algebra/dual.hpp"
#include "poisson_grid.hpp"
#include "problems.hpp"

namespace filterbench {
namespace {

/// `Shape` has a generic `log_density`, a `box` that holds its mass, and `draw`s points.
template <class Shape>
class PlanarProblem : public Problem, private KnownDensity {
 public:
  static Declaration declare() {
    Declaration declared = Shape::declare();
    declared.parameters.push_back({"forcing", Type::text, R"("x")",
                                   "The forcing, summed over the two coordinates", one_of({"x", "x^2"})});
    return declared;
  }

  explicit PlanarProblem(const Arguments& arguments)
      : shape_(arguments),
        squared_(arguments.text("forcing") == "x^2"),
        exact_([&](double x, double y) { return shape_.log_density(x, y); },
               [&](double x, double y) { return forcing_at(x, y); }, shape_.box()[0], shape_.box()[1]) {}

  [[nodiscard]] int dimension() const override { return 2; }
  [[nodiscard]] const GainFunction* exact() const override { return &exact_; }
  [[nodiscard]] const KnownDensity* density() const override { return this; }

  void sample(Random random, Block particles, Block values) const override {
    shape_.draw(random, particles);
    forcing(particles, values);
  }

 private:
  template <class T>
  [[nodiscard]] T forcing_at(T x, T y) const {
    return squared_ ? x * x + y * y : x + y;
  }

  void forcing(ConstBlock x, Block values) const override {
    sweep(x.columns, [&](Cursor at) { at.store(values, 0, forcing_at(at.load(x, 0), at.load(x, 1))); });
  }

  void score(ConstBlock x, Block gradient) const override {
    using Number = Dual<Pack, 2>;
    sweep(x.columns, [&](Cursor at) {
      const Number value = shape_.log_density(Number(at.load(x, 0), 0), Number(at.load(x, 1), 1));
      for (int axis = 0; axis < 2; ++axis) at.store(gradient, axis, value.slope[axis]);
    });
  }

  Shape shape_;
  bool squared_;
  PoissonGrid exact_;
};

using Corners = std::array<std::array<double, 2>, 2>;

struct Banana {
  double bend, width;

  static Declaration declare() {
    return {"banana",
            "A standard normal x1, with x2 near bend (x1^2 - 1)",
            "",
            {{"bend", Type::number, "0.5", "Curvature", between(0, 1)},
             {"width", Type::number, "0.5", "Standard deviation of x2 given x1", between(0.3, 10)}}};
  }

  explicit Banana(const Arguments& arguments)
      : bend(arguments.number("bend")), width(arguments.number("width")) {}

  template <class T>
  [[nodiscard]] T log_density(const T& x, const T& y) const {
    return -0.5 * (x * x + square((y - bend * (x * x - 1.0)) / width));
  }

  [[nodiscard]] Corners box() const { return {{{-6, -bend - 6 * width}, {6, 30 * bend + 6 * width}}}; }

  void draw(Random& random, Block x) const {
    random.normal(x);
    sweep(x.columns,
          [&](Cursor at) { at.store(x, 1, bend * (square(at.load(x, 0)) - 1.0) + width * at.load(x, 1)); });
  }
};

struct Ring {
  double radius, width;

  static Declaration declare() {
    return {"ring",
            "A uniform angle at a normally distributed distance from the origin",
            "",
            {{"radius", Type::number, "2", "Mean distance", positive()},
             {"width", Type::number, "0.3", "Its standard deviation", positive()}}};
  }

  explicit Ring(const Arguments& arguments)
      : radius(arguments.number("radius")), width(arguments.number("width")) {
    arguments.require(width >= radius / 30 && width <= radius / 5, "width",
                      "must be from a thirtieth to a fifth of the radius");
  }

  template <class T>
  [[nodiscard]] T log_density(const T& x, const T& y) const {
    const T distance = sqrt(x * x + y * y);
    return -0.5 * square((distance - radius) / width) - log(distance / radius);
  }

  [[nodiscard]] Corners box() const {
    return {{{-radius - 7 * width, -radius - 7 * width}, {radius + 7 * width, radius + 7 * width}}};
  }

  void draw(Random& random, Block x) const {
    random.normal(x.row_range(0, 1));
    random.uniform(x.row_range(1, 1));
    sweep(x.columns, [&](Cursor at) {
      const Pack distance = radius + width * at.load(x, 0);
      const auto [sine, cosine] = sincos(2 * pi * at.load(x, 1));
      at.store(x, 0, distance * cosine);
      at.store(x, 1, distance * sine);
    });
  }
};

}  // namespace

Plugin banana_problem() { return plugin<PlanarProblem<Banana>>(); }
Plugin ring_problem() { return plugin<PlanarProblem<Ring>>(); }

}  // namespace filterbench
