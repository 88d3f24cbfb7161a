#include "line_densities.hpp"

#include <numeric>
#include <utility>

#include "filterbench/belief/mixture_steps.hpp"
#include "gains/dense.hpp"

namespace filterbench {
namespace {

const LineValues places = LineValues::LinSpaced(0, line_nodes - 1);

LineValues mapped(LineValues values, auto function) {
  for (int i = 0; i < line_nodes; i += Pack::lanes)
    function(Pack::load_unaligned(&values[i])).store_unaligned(&values[i]);
  return values;
}

LineValues exp_of(const LineValues& values) {
  return mapped(values, [](Pack x) { return exp(x); });
}

double log_likelihood(const LineValues& counts, const LineValues& masses) {
  return (counts * mapped(masses, [](Pack x) { return log(x + 1e-300); })).sum();
}

using Bump = FittedComponent;

/// Fits a mixture to the nodes, weighted by their counts. A weak pull toward the average variance keeps a
/// bump from closing on a few points.
LineDensity refine_bumps(MixtureSteps& steps, double total, std::vector<Bump>& bumps) {
  LineDensity fit{LineValues::Constant(1e-300), -infinity};
  for (int iteration = 0;; ++iteration) {
    const double previous =
        std::exchange(fit.evidence, steps.share_out(bumps) - 4.5 * static_cast<double>(bumps.size() - 1));
    if (iteration == 60 || !(fit.evidence > previous + 0.01)) break;
    double average = 0;
    for (const Bump& bump : bumps) average += bump.weight * bump.factors[0];
    for (int k = 0; Bump& bump : bumps) {
      steps.take_moments(k++, bump);
      bump.factors[0] = std::max(0.5, (bump.weight * bump.factors[0] + average) / (bump.weight + 1));
      bump.weight /= total;
    }
  }
  for (const Bump& bump : bumps) {
    const double variance = bump.factors[0];
    fit.masses += bump.weight / std::sqrt(2 * pi * variance) *
                  exp_of(-0.5 / variance * (places - bump.mean[0]).square());
  }
  return fit;
}

/// Equal shares of the points, in order.
std::vector<Bump> quantile_bumps(const LineValues& counts, int size) {
  std::vector<Bump> bumps;
  LineValues upper = counts;
  std::partial_sum(upper.begin(), upper.end(), upper.begin());
  const double each = counts.sum() / size;
  for (int k = 0; k < size; ++k) {
    const LineValues share = (upper.min((k + 1) * each) - (upper - counts).max(k * each)).max(0);
    const double mean = (share * places).sum() / each;
    bumps.push_back({.weight = 1.0 / size,
                     .mean = {mean},
                     .factors = {0.5 + (share * (places - mean).square()).sum() / each}});
  }
  return bumps;
}

void add_mixtures(const LineValues& counts, std::vector<LineDensity>& fits) {
  Buffer nodes(2, line_nodes);
  std::ranges::copy(places, nodes.block().row(0));
  std::ranges::copy(counts, nodes.block().row(1));
  const std::array<Period, 1> line{};
  MixtureSteps steps;
  steps.use({nodes.block().row_range(0, 1), nodes.block().row_range(1, 1)}, line);
  double best = -infinity;
  for (int size = 1, misses = 0; size <= 8 && misses < 3 && 15 * (size - 1) < counts.sum(); ++size) {
    std::vector<Bump> bumps = quantile_bumps(counts, size);
    fits.push_back(refine_bumps(steps, counts.sum(), bumps));
    misses = fits.back().evidence > best ? 0 : misses + 1;
    best = std::max(best, fits.back().evidence);
  }
}

/// Poisson regression on cubic B-splines (Eilers and Marx 1996). The penalty is on third differences, so it
/// pulls toward a Gaussian.
class LogSpline {
 public:
  explicit LogSpline(const LineValues& counts)
      : counts_(counts), penalty_(Eigen::MatrixXd::Zero(size, size)) {
    const Eigen::Vector4d difference(1, -3, 3, -1);
    for (int k = 0; k + 4 <= size; ++k) penalty_.block<4, 4>(k, k) += difference * difference.transpose();
    for (int i = 0; i < per_interval; ++i) {
      const double t = (i + 0.5) / per_interval, s = 1 - t;
      shapes_.row(i) << s * s * s, 4 - 6 * t * t + 3 * t * t * t, 4 - 6 * s * s + 3 * s * s * s, t * t * t;
    }
    shapes_ /= 6;
    const Bump whole = quantile_bumps(counts, 1)[0];
    const Eigen::ArrayXd knots = (Eigen::ArrayXd::LinSpaced(size, -1, size - 2) * per_interval - 0.5);
    coefficients_ = (std::log(counts.sum() / std::sqrt(2 * pi * whole.factors[0])) -
                     0.5 / whole.factors[0] * (knots - whole.mean[0]).square())
                        .max(-15);
  }

  /// Newton's method, from the previous fit.
  LineDensity fit(double stiffness) {
    Eigen::MatrixXd information(size, size), hessian;
    for (int iteration = 0; iteration < 30; ++iteration) {
      const LineValues expected = expected_counts(coefficients_);
      Eigen::VectorXd gradient = -stiffness * penalty_.lazyProduct(coefficients_);
      information.setZero();
      for (int k = 0; k < intervals; ++k) {
        gradient.segment<4>(k) +=
            shapes_.transpose() * (counts_ - expected).segment<per_interval>(k * per_interval).matrix();
        information.block<4, 4>(k, k) += shapes_.transpose().lazyProduct(
            expected.segment<per_interval>(k * per_interval).matrix().asDiagonal() * shapes_);
      }
      hessian = information + stiffness * penalty_;
      Eigen::VectorXd step = solve_normal_equations(hessian, gradient);
      if (!(step.dot(gradient) > 0.01)) break;
      const double before = objective(coefficients_, stiffness);
      for (int halving = 0; halving < 30 && !(objective(coefficients_ + step, stiffness) > before); ++halving)
        step /= 2;
      coefficients_ += step;
    }
    hessian = information + stiffness * penalty_;
    // A Gaussian has two degrees of freedom, and is free of charge here as it is among the mixtures.
    const double freedom = solve_normal_equations(hessian, information).trace() - 1;
    const LineValues expected = expected_counts(coefficients_), masses = expected / expected.sum();
    return {masses, log_likelihood(counts_, masses) - 3 * (freedom - 2)};
  }

 private:
  static constexpr int per_interval = 8, intervals = line_nodes / per_interval, size = intervals + 3;

  [[nodiscard]] LineValues log_counts(const Eigen::VectorXd& coefficients) const {
    LineValues values;
    for (int k = 0; k < intervals; ++k)
      values.segment<per_interval>(k * per_interval) = shapes_ * coefficients.segment<4>(k);
    return values;
  }

  [[nodiscard]] LineValues expected_counts(const Eigen::VectorXd& coefficients) const {
    return exp_of(log_counts(coefficients));
  }

  [[nodiscard]] double objective(const Eigen::VectorXd& coefficients, double stiffness) const {
    return (counts_ * log_counts(coefficients) - expected_counts(coefficients)).sum() -
           0.5 * stiffness * coefficients.dot(penalty_.lazyProduct(coefficients));
  }

  const LineValues& counts_;
  Eigen::Matrix<double, per_interval, 4> shapes_;
  Eigen::MatrixXd penalty_;
  Eigen::VectorXd coefficients_;
};

}  // namespace

std::vector<LineDensity> fit_line_densities(const LineValues& counts) {
  std::vector<LineDensity> fits;
  add_mixtures(counts, fits);
  LogSpline spline(counts);
  for (const double stiffness : {3000.0, 300.0, 30.0, 3.0, 0.3}) fits.push_back(spline.fit(stiffness));
  std::erase_if(fits, [](const LineDensity& fit) { return !std::isfinite(fit.evidence); });
  return fits;
}

}  // namespace filterbench
