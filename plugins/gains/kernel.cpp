#include <utility>

#include "filterbench/gain.hpp"
#include "gains.hpp"
#include "gaussian_kernel.hpp"

namespace filterbench {
namespace {

/// The diffusion map T approximates the Langevin semigroup over a time epsilon, so that Poisson's equation
/// becomes phi = T phi + epsilon c. Then K(x) = Cov_T(x)(phi + epsilon c, X) / (2 epsilon).
class DiffusionMapGain : public GainFunction {
 public:
  DiffusionMapGain(ConstBlock particles, const CentredCloud& cloud, double epsilon, double shift)
      : kernel_(cloud, epsilon), potentials_(cloud.count(), cloud.channels()) {
    const Eigen::MatrixXd gram = kernel_.gram(particles);
    const auto smooth = [&](const Eigen::VectorXd& v) -> Eigen::VectorXd {
      return gram.selfadjointView<Eigen::Lower>() * v;
    };
    const Eigen::VectorXd q = smooth(Eigen::VectorXd::Ones(cloud.count())).array().rsqrt();
    const Eigen::VectorXd degree = q.cwiseProduct(smooth(q)), root = degree.cwiseSqrt(),
                          scale = q.cwiseQuotient(root);
    log_scales_ = q.array().log();

    // I - T, made symmetric. Without the shift an isolated particle makes it singular.
    const auto generator = [&](const Eigen::VectorXd& v) -> Eigen::VectorXd {
      return (1 + shift) * v - scale.cwiseProduct(smooth(scale.cwiseProduct(v)));
    };
    for (int c = 0; c < cloud.channels(); ++c) {
      const Eigen::VectorXd forcing = epsilon * cloud.forcing.col(c);
      const Eigen::VectorXd right = root.array() * (forcing.array() - degree.dot(forcing) / degree.sum());
      potentials_.col(c) = conjugate_gradients(generator, right).cwiseQuotient(root) + forcing;
    }
  }

  void evaluate(ConstBlock x, Block gain) const override {
    with_size<2>(x.rows, [&](auto d) {
      for (int c = 0; c < potentials_.cols(); ++c) {
        sweep(x.columns, [&](Cursor at) {
          const auto point = kernel_.point(d, at, x);
          auto gap = small<Pack>(d), mean_gap = zeros<Pack>(d), moment = zeros<Pack>(d);
          Pack nearest = -infinity, total = 0.0, mean_potential = 0.0;
          for (int j = 0; j < kernel_.count(); ++j)
            nearest = max(nearest, kernel_.exponent(d, point, j, gap));
          for (int j = 0; j < kernel_.count(); ++j) {
            const Pack weight = exp(kernel_.exponent(d, point, j, gap) - nearest + log_scales_[j]);
            const Pack weighted = weight * potentials_(j, c);
            total += weight;
            mean_potential += weighted;
            for (int a = 0; a < d; ++a) mean_gap[a] += weight * gap[a], moment[a] += weighted * gap[a];
          }
          for (int a = 0; a < d; ++a) {
            at.store(gain, c * d + a,
                     (mean_potential * mean_gap[a] / total - moment[a]) / (2 * kernel_.epsilon() * total));
          }
        });
      }
    });
  }

 private:
  static Eigen::VectorXd conjugate_gradients(auto apply, Eigen::VectorXd residual) {
    Eigen::VectorXd solution = Eigen::VectorXd::Zero(residual.size()), direction = residual;
    double squares = residual.squaredNorm();
    const double enough = 1e-16 * squares;
    for (int iteration = 0; iteration < 1000 && squares > enough; ++iteration) {
      const Eigen::VectorXd image = apply(direction);
      const double length = squares / direction.dot(image);
      solution += length * direction;
      residual -= length * image;
      const double previous = std::exchange(squares, residual.squaredNorm());
      direction = residual + squares / previous * direction;
    }
    return solution;
  }

  GaussianKernel kernel_;
  Eigen::VectorXd log_scales_;
  Eigen::MatrixXd potentials_;
};

class KernelGain : public Gain {
 public:
  static Declaration declare() {
    return {"kernel",
            "Diffusion-map approximation of the gain",
            "Taghvaei and Mehta (2016), Gain function approximation in the feedback particle filter",
            {{"epsilon", Type::number, optional, "Bandwidth; if left out, 0.5 variance N^(-1/3)", positive()},
             {"shift", Type::number, optional,
              "Regularisation; if left out, 1e-9 in a gain study and 1e-3 in a filter", positive()}}};
  }

  explicit KernelGain(const Arguments& arguments)
      : epsilon_(arguments.given("epsilon")),
        shift_(arguments.given("shift").value_or(arguments.has_system() ? 1e-3 : 1e-9)) {}

  [[nodiscard]] std::unique_ptr<GainFunction> solve(ConstBlock particles, ConstBlock forcing) override {
    const CentredCloud cloud(particles, forcing);
    const double epsilon = epsilon_.value_or(0.5 * cloud.mean_variance() / std::cbrt(cloud.count()));
    return std::make_unique<DiffusionMapGain>(particles, cloud, epsilon, shift_);
  }

 private:
  std::optional<double> epsilon_;
  double shift_;
};

}  // namespace

Plugin kernel_gain() { return plugin<KernelGain>(); }

}  // namespace filterbench
