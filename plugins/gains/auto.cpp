#include "affine.hpp"
#include "dense.hpp"
#include "filterbench/belief/mixture_fit.hpp"
#include "fitted/independent_axes.hpp"
#include "fitted/line_gain.hpp"
#include "gains.hpp"
#include "kernels/solvers.hpp"

namespace filterbench {
namespace {

/// For a product density and a forcing that is a sum over the same axes, Poisson's equation separates.
class SeparatedGain : public GainFunction {
 public:
  /// Leaves in `rest` the part of the forcing that is not such a sum.
  SeparatedGain(const CentredCloud& cloud, const IndependentAxes& axes, bool shrinks, Block rest)
      : centre_(cloud.centre.transpose()), mixing_(axes.mixing), unmixing_(axes.unmixing) {
    const int d = cloud.dimension();
    Eigen::MatrixXd terms(cloud.count(), 2 * d), normal = Eigen::MatrixXd::Zero(2 * d, 2 * d);
    terms << axes.sources, axes.sources.array().square() - 1;
    add_gram(terms, normal);
    const Eigen::MatrixXd fit = solve_normal_equations(normal, terms.transpose().lazyProduct(cloud.forcing));
    const Eigen::MatrixXd residual = cloud.forcing - terms.lazyProduct(fit);
    as_matrix(rest) = (d == 1 ? 0 : 1) * residual.transpose();

    for (int a = 0; a < d; ++a) lines_.emplace_back(axes.sources.col(a));
    for (int c = 0; c < cloud.channels(); ++c) {
      for (int a = 0; a < d; ++a) {
        const LineValues s = lines_[a].nodes();
        LineValues forcing = fit(a, c) * s + fit(d + a, c) * s.square();
        if (d == 1) forcing += lines_[a].tabulate(axes.sources.col(a), residual.col(c));
        tables_.push_back(lines_[a].solve(forcing));
        if (shrinks) shrink_toward_affine(lines_[a], axes.sources.col(a), forcing, tables_.back());
      }
    }
  }

  void evaluate(ConstBlock x, Block gain) const override {
    const RowMatrix sources = unmixing_.lazyProduct((as_matrix(x).colwise() - centre_).eval());
    RowMatrix along(x.rows, x.columns);
    for (int first = 0; first < gain.rows; first += x.rows) {
      for (int a = 0; a < x.rows; ++a)
        along.row(a) =
            sources.row(a).unaryExpr([&](double s) { return lines_[a].read(tables_[first + a], s); });
      as_matrix(gain.row_range(first, x.rows)) = mixing_.lazyProduct(along);
    }
  }

 private:
  /// The best affine gain has little variance, so a fit that differs from it by no more than its own noise
  /// gives way.
  static void shrink_toward_affine(const LineGain& line, const Eigen::ArrayXd& s, const LineValues& forcing,
                                   LineValues& gain) {
    const auto at_points = [&](const LineValues& table) -> Eigen::ArrayXd {
      return s.unaryExpr([&](double x) { return line.read(table, x); });
    };
    Eigen::ArrayXd values = at_points(forcing);
    values -= values.mean();
    // The part of the slope that comes from skewness counts only as far as that is significant.
    const double constant = (values * s).mean(), skewness = s.cube().mean(),
                 chance = (s.cube() - 3 * s).square().mean() / static_cast<double>(s.size());
    const double doubt = chance / (chance + square(square(skewness)) / (4 * chance));
    const LineValues affine =
        constant + 0.5 * ((values * s.square()).mean() - doubt * constant * skewness) * line.nodes();
    const double gap = static_cast<double>(s.size()) * line.mean_square(gain - affine),
                 noise = 20 * line.mean_square(affine);
    gain = affine + square(gap) / (square(gap) + square(noise) + 1e-300) * (gain - affine);
  }

  Eigen::VectorXd centre_;
  Eigen::MatrixXd mixing_, unmixing_;
  std::vector<LineGain> lines_;
  std::vector<LineValues> tables_;
};

struct GainSum : GainFunction {
  std::vector<std::pair<double, std::unique_ptr<GainFunction>>> terms;

  void evaluate(ConstBlock x, Block gain) const override {
    Buffer part(gain.rows, gain.columns);
    fill(gain, 0);
    for (const auto& [weight, term] : terms) {
      term->evaluate(x, part.block());
      as_matrix(gain) += weight * as_matrix(part.block());
    }
  }
};

/// Uses the exact formula on fitted densities as far as the problem separates, and kernel methods for the
/// rest.
class AutoGain : public Gain {
 public:
  static Declaration declare() {
    return {"auto",
            "A gain that needs no tuning: fitted densities where the problem separates, kernels elsewhere",
            "",
            {{"shrink", Type::flag, "false",
              "Pull a fitted gain toward the affine one where they differ by no more than its noise"},
             {"fitted_bandwidths", Type::flag, "false",
              "Take the kernels' bandwidths from a fitted mixture, and not from each method's own rule"}}};
  }

  explicit AutoGain(const Arguments& arguments)
      : shrinks_(arguments.flag("shrink")), fits_bandwidths_(arguments.flag("fitted_bandwidths")) {}

  [[nodiscard]] std::unique_ptr<GainFunction> solve(ConstBlock particles, ConstBlock forcing) override {
    const CentredCloud cloud(particles, forcing);
    if (cloud.count() < 10 * cloud.dimension() || !(cloud.mean_variance() > 0))
      return std::make_unique<AffineGain>(
          cloud, cloud.count() > 4 * cloud.dimension() ? Trend::affine : Trend::constant);
    auto sum = std::make_unique<GainSum>();
    Buffer storage;
    const Block rest = storage.assign(forcing);
    const IndependentAxes axes(cloud);
    const bool is_flat = !(axes.unmixing.norm() * axes.mixing.norm() < 1e7);
    if (!is_flat && axes.are_independent()) {
      sum->terms.emplace_back(1, std::make_unique<SeparatedGain>(cloud, axes, shrinks_, rest));
      const double unexplained = as_matrix(rest).squaredNorm() / cloud.forcing.squaredNorm();
      if (!(unexplained > 1e-12)) return sum;
      if (unexplained >
          0.15) {  // the two parts would be large and opposed, and their errors would not cancel
        sum->terms.clear();
        copy(forcing, rest);
      }
    }
    add_kernel_methods(particles, rest, cloud, *sum);
    return sum;
  }

 private:
  /// The two methods err in different ways, so their average is better than either. Their bandwidths follow
  /// the width of the density's features, which may be far below its overall spread.
  void add_kernel_methods(ConstBlock particles, ConstBlock forcing, const CentredCloud& cloud, GainSum& sum) {
    if (!fits_bandwidths_) {
      sum.terms.emplace_back(0.5, solve_diffusion_map(particles, forcing, {.shift = 1e-3}));
      sum.terms.emplace_back(0.5, solve_rkhs(particles, forcing, {.trend = Trend::affine}));
      return;
    }
    const int d = cloud.dimension();
    Buffer weights(1, cloud.count());
    fill(weights.block(), 1.0 / cloud.count());
    double log_variance = 0;
    for (const auto& component : mixture_.fit({particles, weights.block()}, std::vector<Period>(d))) {
      log_variance += component.weight * (log_volume(d, component.factors) / d - log_two_pi);
    }
    const double local = std::max(0.01 * cloud.mean_variance(), std::exp(log_variance)),
                 shrink = std::pow(cloud.count(), -1.0 / (d + 2));

    sum.terms.emplace_back(
        0.3, solve_diffusion_map(particles, forcing, {.epsilon = 4 * local * shrink, .shift = 1e-3}));
    sum.terms.emplace_back(0.7, solve_rkhs(particles, forcing,
                                           {.epsilon = 2.5 * d * local,
                                            .lambda = 1 / (cloud.count() * local * d),
                                            .trend = Trend::affine}));
  }

  bool shrinks_, fits_bandwidths_;
  MixtureFit mixture_;
};

}  // namespace

Plugin auto_gain() { return plugin<AutoGain>(); }

}  // namespace filterbench
