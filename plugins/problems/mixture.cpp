#include <numeric>

#include "filterbench/gain.hpp"
#include "filterbench/noise.hpp"
#include "problems.hpp"

namespace filterbench {
namespace {

/// Independent coordinates with one mixture density and c = the sum of them, so that the gain separates too.
class MixtureProblem : public Problem, private GainFunction {
 public:
  static Declaration declare() {
    return {"mixture",
            "A Gaussian mixture in each coordinate, with its exact gain; bimodal by default",
            citations::feedback_particle_filter,
            {{"weights", Type::numbers, "[0.5, 0.5]", "Weights of the components; they sum to 1", positive()},
             {"means", Type::numbers, "[-1, 1]", "Means of the components"},
             {"variances", Type::numbers, "[0.2, 0.2]", "Variances of the components", positive()},
             {"dimension", Type::integer, "1", "Number of coordinates", between(1, 1000)},
             {"forcing", Type::text, R"("x")", "The forcing function, summed over the coordinates",
              one_of({"x"})}}};
  }

  explicit MixtureProblem(const Arguments& arguments) : dimension_(arguments.integer("dimension")) {
    const auto weights = arguments.numbers("weights"), means = arguments.numbers("means"),
               variances = arguments.numbers("variances");
    const double total = std::reduce(weights.begin(), weights.end());
    arguments.check(abs(total - 1) < 1e-3, "weights", "must sum to 1");
    arguments.check(means.size() == weights.size(), "means", "must have one entry for each weight");
    arguments.require(variances.size() == weights.size(), "variances", "must have one entry for each weight");
    Gaussians mixture;
    for (std::size_t j = 0; j < weights.size(); ++j) {
      mixture.push_back({weights[j] / total, {means[j]}, Matrix::diagonal({variances[j]})});
      mean_ += mixture.back().weight * means[j];
    }
    terms_ = terms_of(mixture);
  }

  [[nodiscard]] int dimension() const override { return dimension_; }
  [[nodiscard]] const GainFunction* exact() const override { return this; }

  void sample(Random random, Block particles, Block forcing) const override {
    Sampler sampler;
    fill(particles, 0);
    fill(forcing, 0);
    for (int i = 0; i < dimension_; ++i) {
      sampler.add(terms_, random, particles.row_range(i, 1));
      sweep(particles.columns, [&](Cursor at) { at.add(forcing, 0, at.load(particles, i)); });
    }
  }

 private:
  void evaluate(ConstBlock x, Block gain) const override {
    for (int i = 0; i < x.rows; ++i)
      std::transform(x.row(i), x.row(i) + x.columns, gain.row(i), [&](double at) { return gain_at(at); });
  }

  /// K = -(1 / rho) times the integral of (c - mean c) rho up to x. The nearer tail avoids cancellation.
  [[nodiscard]] double gain_at(double x) const {
    const double side = x < mean_ ? -1 : 1;
    double density = 0, flux = 0;
    for (const Term& term : terms_) {
      const double variance = term.factors[0], z = (x - term.mean[0]) / std::sqrt(2 * variance);
      const double height = term.weight * std::exp(-z * z) / std::sqrt(2 * pi * variance);
      density += height;
      flux += variance * height + side * term.weight * (term.mean[0] - mean_) * 0.5 * std::erfc(side * z);
    }
    return flux / density;
  }

  int dimension_;
  double mean_ = 0;
  std::vector<Term> terms_;
};

}  // namespace

Plugin mixture_problem() { return plugin<MixtureProblem>(); }

}  // namespace filterbench
