// The diffusion map T approximates the Langevin semigroup over a time epsilon, so that Poisson's equation
// becomes phi = T phi + epsilon c. The gain is the gradient of T (phi + epsilon c), a ratio of two kernel
// sums.
#include "filterbench/algebra/sweep.hpp"
#include "gains/cloud.hpp"
#include "kernel_sums.hpp"
#include "solvers.hpp"

namespace filterbench {
namespace {

class DiffusionMapGain : public GainFunction {
 public:
  DiffusionMapGain(ConstBlock particles, const CentredCloud& cloud, double epsilon, double shift)
      : sums_(KernelSums::over(particles, epsilon)) {
    using Row = Eigen::Array<double, 1, Eigen::Dynamic>;
    Buffer in(1, cloud.count()), out(1, cloud.count()), expansion;
    const auto expand = [&](const auto& heights, Buffer& into) {
      as_matrix(in.block()) = heights;
      sums_->expand(in.block(), {}, into);
    };
    const auto smooth = [&](const auto& heights) {
      expand(heights, expansion);
      sums_->evaluate(expansion, sums_->particles(), out.block(), {});
      return as_matrix(out.block()).row(0).array();
    };
    const Row q = smooth(Row::Ones(cloud.count())).rsqrt(), degree = q * smooth(q), root = degree.sqrt();
    expand(q, denominator_);

    Buffer solution(1, cloud.count()), scales(1, cloud.count());
    as_matrix(scales.block()) = q / root;
    for (int c = 0; c < cloud.channels(); ++c) {
      const Row forcing = epsilon * cloud.forcing.col(c).transpose();
      as_matrix(solution.block()) = root * (forcing - (degree * forcing).sum() / degree.sum());
      // I - T, made symmetric. Without the shift an isolated particle makes it singular.
      sums_->solve_for_heights(1 + shift, scales.block(), solution.block());
      expand(q * (as_matrix(solution.block()).row(0).array() / root + forcing), numerators_.emplace_back());
    }
  }

  void evaluate(ConstBlock x, Block gain) const override {
    Buffer below_storage(1 + x.rows, x.columns), above_storage(1, x.columns);
    const Block below = below_storage.block(), above = above_storage.block();
    sums_->evaluate(denominator_, x, below.row_range(0, 1), below.row_range(1, x.rows));
    for (int c = 0; c < std::ssize(numerators_); ++c) {
      const Block slopes = gain.row_range(c * x.rows, x.rows);
      sums_->evaluate(numerators_[c], x, above, slopes);
      sweep(x.columns, [&](Cursor at) {
        // Out of every particle's reach the ratio is round-off, and the gain has fallen to 0.
        const Pack inverse = select(at.load(below, 0) < 1e-7, 0.0, 1.0 / at.load(below, 0));
        for (int a = 0; a < x.rows; ++a)
          at.store(slopes, a,
                   inverse * (at.load(slopes, a) - at.load(above, 0) * inverse * at.load(below, 1 + a)));
      });
    }
  }

 private:
  std::unique_ptr<KernelSums> sums_;
  Buffer denominator_;
  std::vector<Buffer> numerators_;
};

}  // namespace

std::unique_ptr<GainFunction> solve_diffusion_map(ConstBlock particles, ConstBlock forcing,
                                                  DiffusionMapOptions options) {
  const CentredCloud cloud(particles, forcing);
  const double usual = 0.5 * cloud.mean_variance() * std::pow(cloud.count(), -1.0 / (cloud.dimension() + 2));
  return std::make_unique<DiffusionMapGain>(particles, cloud, options.epsilon.value_or(usual), options.shift);
}

}  // namespace filterbench
