// Minimises mean(|K|^2 - 2 (c - mean c) g) + lambda |g|^2 over the kernel's Hilbert space, where K is a fixed
// trend plus grad g. At the optimum g has the heights c / (N lambda) and the slopes -K / (N lambda), which
// leaves one positive definite system: (S_xy + N lambda I) K = S_x c + N lambda trend.
#include "gains/affine.hpp"
#include "gains/dense.hpp"
#include "kernel_sums.hpp"
#include "solvers.hpp"

namespace filterbench {
namespace {

using Eigen::MatrixXd;

class Representer : public GainFunction {
 public:
  Representer(ConstBlock particles, const CentredCloud& cloud, double epsilon, double lambda,
              const RkhsOptions& options)
      : sums_(KernelSums::over(particles, epsilon)),
        ridge_(lambda * cloud.count()),
        expansions_(cloud.channels()),
        trend_(cloud, options.variant == RkhsOptions::Variant::optimal_mean
                          ? std::max(options.trend, Trend::constant)
                          : options.trend) {
    Buffer trends(cloud.channels() * cloud.dimension(), cloud.count());
    trend_.evaluate(particles, trends.block());
    if (options.variant == RkhsOptions::Variant::subspace) {
      solve_in_subspace(cloud, epsilon, trends.block());
    } else {
      solve(cloud, trends.block(), options.variant == RkhsOptions::Variant::optimal_mean);
    }
  }

  void evaluate(ConstBlock x, Block gain) const override {
    trend_.evaluate(x, gain);
    Buffer gradient(x.rows, x.columns);
    for (int c = 0; c < std::ssize(expansions_); ++c) {
      sums_->evaluate(expansions_[c], x, {}, gradient.block());
      as_matrix(gain.row_range(c * x.rows, x.rows)) += as_matrix(gradient.block());
    }
  }

 private:
  /// To keep the trend's mean, a multiplier m joins the slopes: the system gains N lambda m, and K is its
  /// solution minus m.
  void solve(const CentredCloud& cloud, ConstBlock trends, bool keeps_mean) {
    const int d = cloud.dimension();
    std::vector<Buffer> responses(keeps_mean ? d : 0, Buffer(d, cloud.count()));
    MatrixXd stiffness = MatrixXd::Identity(d, d);
    for (int a = 0; a < std::ssize(responses); ++a) {
      fill(responses[a].block().row_range(a, 1), ridge_);
      sums_->solve_for_slopes(ridge_, responses[a].block());
      stiffness.col(a) -= as_matrix(responses[a].block()).rowwise().mean();
    }

    Buffer heights(1, cloud.count()), slopes(d, cloud.count());
    auto gain = as_matrix(slopes.block());
    for (int c = 0; c < cloud.channels(); ++c) {
      const auto trend = as_matrix(trends.row_range(c * d, d));
      as_matrix(heights.block()) = cloud.forcing.col(c).transpose() / ridge_;
      sums_->expand(heights.block(), {}, expansions_[c]);
      sums_->evaluate(expansions_[c], sums_->particles(), {}, slopes.block());
      gain = ridge_ * (gain + trend);
      sums_->solve_for_slopes(ridge_, slopes.block());
      if (keeps_mean) {
        MatrixXd factors = stiffness;
        const MatrixXd multiplier = solve_definite(factors, (gain - trend).rowwise().mean());
        for (int a = 0; a < d; ++a) gain += multiplier(a) * as_matrix(responses[a].block());
      }
      gain /= -ridge_;
      sums_->expand(heights.block(), slopes.block(), expansions_[c]);
    }
  }

  /// Only heights, and only at the particles that a pivoted Cholesky factorisation needs to span the rest.
  void solve_in_subspace(const CentredCloud& cloud, double epsilon, ConstBlock trends) {
    const auto column = [&](Eigen::Index j) -> Eigen::VectorXd {
      return (-0.25 / epsilon * (cloud.x.rowwise() - cloud.x.row(j)).rowwise().squaredNorm()).array().exp();
    };
    const std::vector<Eigen::Index> pivots = spanning_columns(cloud.count(), column);
    const auto rank = std::ssize(pivots);
    MatrixXd values(cloud.count(), rank), slopes(cloud.count(), rank);
    for (int k = 0; k < rank; ++k) values.col(k) = column(pivots[k]);
    MatrixXd normal = ridge_ * values(pivots, Eigen::all),
             right = values.transpose().lazyProduct(cloud.forcing);
    for (int a = 0; a < cloud.dimension(); ++a) {
      for (int k = 0; k < rank; ++k)
        slopes.col(k) =
            (cloud.x(pivots[k], a) - cloud.x.col(a).array()) / (2 * epsilon) * values.col(k).array();
      add_gram(slopes, normal);
      for (int c = 0; c < cloud.channels(); ++c)
        right.col(c) -=
            slopes.transpose().lazyProduct(as_matrix(trends).row(c * cloud.dimension() + a).transpose());
    }
    normal.diagonal().array() += 1e-13 * normal.trace();  // it is numerically singular
    const MatrixXd solution = solve_definite(normal, right);
    Buffer heights(1, cloud.count());
    for (int c = 0; c < cloud.channels(); ++c) {
      for (int k = 0; k < rank; ++k) heights.block()(0, static_cast<int>(pivots[k])) = solution(k, c);
      sums_->expand(heights.block(), {}, expansions_[c]);
    }
  }

  std::unique_ptr<KernelSums> sums_;
  double ridge_;
  std::vector<Buffer> expansions_;
  AffineGain trend_;
};

}  // namespace

std::unique_ptr<GainFunction> solve_rkhs(ConstBlock particles, ConstBlock forcing, RkhsOptions options) {
  const CentredCloud cloud(particles, forcing);
  const double variance = cloud.mean_variance(), growth = std::pow(cloud.dimension(), 1.5);
  // A trend leaves less to correct, and the stiffer fit keeps a lone particle from raising a large gain
  // around itself.
  const double stiffness = options.trend == Trend::affine ? 16 : 4;
  return std::make_unique<Representer>(
      particles, cloud, options.epsilon.value_or(0.1 * variance * growth),
      options.lambda.value_or(stiffness / (cloud.count() * variance * growth)), options);
}

}  // namespace filterbench
