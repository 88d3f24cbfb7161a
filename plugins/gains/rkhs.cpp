#include "filterbench/gain.hpp"
#include "gains.hpp"
#include "gaussian_kernel.hpp"

namespace filterbench {
namespace {

using Eigen::MatrixXd;

/// A constant plus grad g, for g = sum over the particles of beta0_j S(x_j, .) + beta_j . grad_j S(x_j, .).
/// Every matrix has a column per channel; `slopes` stacks the axes, a row per particle within each.
struct Representer : GainFunction {
  GaussianKernel kernel;
  MatrixXd constant, heights, slopes;

  Representer(const CentredCloud& cloud, double epsilon)
      : kernel(cloud, epsilon),
        constant(MatrixXd::Zero(cloud.dimension(), cloud.channels())),
        slopes(MatrixXd::Zero(cloud.x.size(), cloud.channels())) {}

  void evaluate(ConstBlock x, Block gain) const override {
    const double rate = 0.5 / kernel.epsilon();
    const int count = kernel.count();
    with_size<2>(x.rows, [&](auto d) {
      for (int c = 0; c < heights.cols(); ++c) {
        sweep(x.columns, [&](Cursor at) {
          const auto point = kernel.point(d, at, x);
          auto gap = small<Pack>(d), total = zeros<Pack>(d);
          for (int j = 0; j < count; ++j) {
            const Pack similarity = exp(kernel.exponent(d, point, j, gap));
            Pack height = heights(j, c);
            for (int a = 0; a < d; ++a) height += rate * slopes(a * count + j, c) * gap[a];
            for (int a = 0; a < d; ++a) total[a] += similarity * (slopes(a * count + j, c) - height * gap[a]);
          }
          for (int a = 0; a < d; ++a) at.store(gain, c * d + a, constant(a, c) + rate * total[a]);
        });
      }
    });
  }
};

/// Minimises mean(|grad g|^2 - 2 (c - mean c) g) + lambda |g|^2 over the kernel's Hilbert space.
class RkhsSolver {
 public:
  RkhsSolver(ConstBlock particles, const CentredCloud& cloud, Representer& answer, double lambda)
      : cloud_(cloud),
        answer_(answer),
        gram_(answer.kernel.gram(particles)),
        n_(cloud.count()),
        rate_(0.5 / answer.kernel.epsilon()),
        ridge_(lambda * cloud.count()) {}

  /// Only the S(x_j, .) terms.
  void subspace() {
    MatrixXd normal = ridge_ * gram_;
    for (int a = 0; a < cloud_.dimension(); ++a) add_gram(slope_matrix(a), normal);
    normal.diagonal().array() += 1e-13 * normal.trace();  // the Gram matrix is numerically singular
    answer_.heights = solve_definite(normal, gram_.lazyProduct(cloud_.forcing));
  }

  /// At the optimum beta0 = c / (N lambda) and beta = -K / (N lambda), which leaves (S_xy + N lambda I) K =
  /// S_x c.
  void full() {
    MatrixXd system = mixed_derivatives();
    take(solve_definite(system, forcing_slopes()));
  }

  /// The constant gain plus a gradient of mean zero. With its multiplier m, W = grad g + m solves
  /// (S_xy + N lambda I) W = S_x c + N lambda m, and has the mean m.
  void optimal_mean() {
    const int d = cloud_.dimension(), channels = cloud_.channels();
    MatrixXd system = mixed_derivatives(), right = MatrixXd::Zero(n_ * d, channels + d),
             means(d, channels + d);
    right.leftCols(channels) = forcing_slopes();
    for (int a = 0; a < d; ++a) right.col(channels + a).segment(a * n_, n_).setConstant(ridge_);
    const MatrixXd solved = solve_definite(system, right);
    for (int a = 0; a < d; ++a) means.row(a) = solved.middleRows(a * n_, n_).colwise().mean();
    MatrixXd response = MatrixXd::Identity(d, d) - means.rightCols(d);
    take(solved.leftCols(channels) +
         solved.rightCols(d).lazyProduct(solve_definite(response, means.leftCols(channels))));
    answer_.constant = cloud_.mean_gain();
  }

 private:
  /// (x_j - x_i) / (2 epsilon) along one axis, for every i.
  [[nodiscard]] auto towards(int axis, Eigen::Index j) const {
    return rate_ * (cloud_.x(j, axis) - cloud_.x.col(axis).array());
  }

  /// Entry (i, j) is the slope of S(x_j, .) at x_i.
  [[nodiscard]] MatrixXd slope_matrix(int axis) const {
    MatrixXd slopes(n_, n_);
    for (Eigen::Index j = 0; j < n_; ++j) slopes.col(j) = towards(axis, j) * gram_.col(j).array();
    return slopes;
  }

  [[nodiscard]] MatrixXd forcing_slopes() const {
    MatrixXd slopes(cloud_.x.size(), cloud_.channels());
    for (int a = 0; a < cloud_.dimension(); ++a) {
      const MatrixXd slope = slope_matrix(a);
      for (int c = 0; c < cloud_.channels(); ++c)
        slopes.col(c).segment(a * n_, n_) = slope * cloud_.forcing.col(c);
    }
    return slopes;
  }

  /// The lower blocks of S_xy + N lambda I.
  [[nodiscard]] MatrixXd mixed_derivatives() const {
    MatrixXd system = dense_matrix(cloud_.x.size());
    for (int a = 0; a < cloud_.dimension(); ++a) {
      for (int b = 0; b <= a; ++b) {
        for (Eigen::Index j = 0; j < n_; ++j) {
          system.col(b * n_ + j).segment(a * n_, n_) =
              ((a == b ? rate_ : 0) - towards(a, j) * towards(b, j)) * gram_.col(j).array();
        }
      }
    }
    system.diagonal().array() += ridge_;
    return system;
  }

  void take(const MatrixXd& gains) {
    answer_.heights = cloud_.forcing / ridge_;
    answer_.slopes = -gains / ridge_;
  }

  const CentredCloud& cloud_;
  Representer& answer_;
  MatrixXd gram_;
  Eigen::Index n_;
  double rate_, ridge_;
};

class Rkhs : public Gain {
 public:
  static Declaration declare() {
    return {"rkhs",
            "The best gradient in a reproducing kernel Hilbert space",
            "Radhakrishnan and Meyn (2018), Feedback particle filter design using a differential-loss "
            "reproducing kernel Hilbert space",
            {{"epsilon", Type::number, optional, "Bandwidth; if left out, 0.1 variance", positive()},
             {"lambda", Type::number, optional, "Regularisation; if left out, 4 / (N variance)", positive()},
             {"variant", Type::text, R"("full")",
              "The whole space, the span of the kernels, or a correction to the constant gain",
              one_of({"full", "subspace", "optimal-mean"})}}};
  }

  explicit Rkhs(const Arguments& arguments)
      : epsilon_(arguments.given("epsilon")),
        lambda_(arguments.given("lambda")),
        variant_(arguments.text("variant")) {}

  [[nodiscard]] std::unique_ptr<GainFunction> solve(ConstBlock particles, ConstBlock forcing) override {
    const CentredCloud cloud(particles, forcing);
    auto answer = std::make_unique<Representer>(cloud, epsilon_.value_or(0.1 * cloud.mean_variance()));
    RkhsSolver solver(particles, cloud, *answer,
                      lambda_.value_or(4 / (cloud.count() * cloud.mean_variance())));
    if (variant_ == "full") solver.full();
    if (variant_ == "subspace") solver.subspace();
    if (variant_ == "optimal-mean") solver.optimal_mean();
    return answer;
  }

 private:
  std::optional<double> epsilon_, lambda_;
  std::string variant_;
};

}  // namespace

Plugin rkhs_gain() { return plugin<Rkhs>(); }

}  // namespace filterbench
