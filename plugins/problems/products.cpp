// The densities on the line from which products are made.
#include <numeric>

#include "problems.hpp"
#include "product.hpp"

namespace filterbench {
namespace {

class MixtureProblem : public ProductProblem {
 public:
  static Declaration declare() {
    return {
        "mixture", "A Gaussian mixture in each coordinate; bimodal by default",
        citations::feedback_particle_filter,
        parameters(
            {{"weights", Type::numbers, "[0.5, 0.5]", "Weights of the components; they sum to 1", positive()},
             {"means", Type::numbers, "[-1, 1]", "Means of the components"},
             {"variances", Type::numbers, "[0.2, 0.2]", "Variances of the components", positive()}})};
  }

  explicit MixtureProblem(const Arguments& arguments)
      : ProductProblem(arguments, marginal_of(read(arguments))) {}

 private:
  static Gaussians read(const Arguments& arguments) {
    const auto weights = arguments.numbers("weights"), means = arguments.numbers("means"),
               variances = arguments.numbers("variances");
    const double total = std::reduce(weights.begin(), weights.end());
    arguments.check(abs(total - 1) < 1e-3, "weights", "must sum to 1");
    arguments.check(means.size() == weights.size(), "means", "must have one entry for each weight");
    arguments.require(variances.size() == weights.size(), "variances", "must have one entry for each weight");
    Gaussians mixture;
    for (std::size_t j = 0; j < weights.size(); ++j)
      mixture.push_back({weights[j] / total, {means[j]}, Matrix::diagonal({variances[j]})});
    return mixture;
  }

  static Marginal marginal_of(const Gaussians& mixture) {
    const auto density_and_slope = [mixture]<class T>(T x) {
      std::array<T, 2> sums{0.0, 0.0};
      for (const Gaussian& term : mixture) {
        const double variance = term.covariance(0, 0);
        const T gap = x - term.mean[0],
                height = term.weight / std::sqrt(2 * pi * variance) * exp(-0.5 / variance * gap * gap);
        sums[0] += height;
        sums[1] -= height * gap / variance;
      }
      return sums;
    };
    double low = infinity, high = -infinity;
    for (const Gaussian& term : mixture) {
      low = std::min(low, term.mean[0] - 11 * std::sqrt(term.covariance(0, 0)));
      high = std::max(high, term.mean[0] + 11 * std::sqrt(term.covariance(0, 0)));
    }
    const auto score = [=](Pack x) {
      const auto [density, slope] = density_and_slope(x);
      return slope / density;
    };
    return {[=](double x) { return density_and_slope(x)[0]; },
            score,
            (low + high) / 2,
            high - low,
            low,
            high,
            mixture};
  }
};

class GammaProblem : public ProductProblem {
 public:
  static Declaration declare() {
    return {"gamma", "A skewed density in each coordinate: x^(shape - 1) exp(-x) for x > 0", "",
            parameters({{"shape", Type::number, "4", "The lower, the more skewed", between(2, 1000)}})};
  }

  explicit GammaProblem(const Arguments& arguments)
      : ProductProblem(arguments, marginal_of(arguments.number("shape"))) {}

 private:
  static Marginal marginal_of(double shape) {
    return {[=](double x) { return x > 0 ? std::exp((shape - 1) * std::log(x / shape) + shape - x) : 0; },
            [=](Pack x) { return (shape - 1) / x - 1; },
            0,
            1,
            0,
            shape + 15 * std::sqrt(shape) + 50};
  }
};

class StudentProblem : public ProductProblem {
 public:
  static Declaration declare() {
    return {"student-t", "A heavy-tailed density in each coordinate", "",
            parameters({{"freedom", Type::number, "10",
                         "Degrees of freedom; the lower, the heavier the tails", between(3, 1000)}})};
  }

  explicit StudentProblem(const Arguments& arguments)
      : ProductProblem(arguments, marginal_of(arguments.number("freedom"))) {}

 private:
  static Marginal marginal_of(double freedom) {
    const double reach = std::sqrt(freedom * std::expm1(140 / (freedom + 1)));  // where the density is e^-70
    return {[=](double x) { return std::pow(1 + x * x / freedom, -(freedom + 1) / 2); },
            [=](Pack x) { return -(freedom + 1) * x / (freedom + x * x); },
            0,
            1,
            -reach,
            reach};
  }
};

}  // namespace

Plugin mixture_problem() { return plugin<MixtureProblem>(); }
Plugin gamma_problem() { return plugin<GammaProblem>(); }
Plugin student_t_problem() { return plugin<StudentProblem>(); }

}  // namespace filterbench
