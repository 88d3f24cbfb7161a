#include "independent_axes.hpp"

#include <Eigen/Jacobi>

#include "filterbench/algebra/maths.hpp"
#include "gains/dense.hpp"

namespace filterbench {
namespace {

/// The rotation of two sources that maximises their squared third and fourth cumulants (Comon 1994).
double best_angle(const Eigen::ArrayXd& a, const Eigen::ArrayXd& b) {
  const Eigen::ArrayXd aa = a * a, ab = a * b, bb = b * b;
  const std::array third{(aa * a).mean(), 3 * (aa * b).mean(), 3 * (a * bb).mean(), (bb * b).mean()};
  const std::array fourth{(aa * aa).mean(), 4 * (aa * ab).mean(), 6 * (aa * bb).mean(), 4 * (ab * bb).mean(),
                          (bb * bb).mean()};
  const auto along = [&](Pack c, Pack s) {
    const Pack skewness = c * c * (c * third[0] + s * third[1]) + s * s * (c * third[2] + s * third[3]);
    const Pack kurtosis = c * c * (c * c * fourth[0] + c * s * fourth[1] + s * s * fourth[2]) +
                          s * s * s * (c * fourth[3] + s * fourth[4]) - 3.0;
    return 4.0 * square(skewness) + square(kurtosis);
  };
  constexpr int trials = 512;
  double best = 0, best_contrast = -1;
  for (int first = 0; first < trials; first += Pack::lanes) {
    const Pack angle = (Pack::columns(first) - 0.5 * trials) * (pi / 2 / trials);
    const auto [s, c] = sincos(angle);
    const auto contrasts = (along(c, s) + along(-s, c)).values();
    const auto top = std::ranges::max_element(contrasts);
    if (*top > best_contrast) best_contrast = *top, best = angle.values()[top - contrasts.begin()];
  }
  return best;
}

/// Minus the slope of a source's log density at each point, by score matching on a few bounded functions.
Eigen::VectorXd estimate_score(const Eigen::ArrayXd& s) {
  const Eigen::ArrayXd wide = (1 + s.square()).inverse(), narrow = (1 + 4 * s.square()).inverse();
  Eigen::MatrixXd values(s.size(), 5), normal = Eigen::MatrixXd::Zero(5, 5);
  values << Eigen::ArrayXd::Ones(s.size()), s, wide, s * wide, s * narrow;
  Eigen::VectorXd slopes(5);
  slopes << 0, static_cast<double>(s.size()), (-2 * s * wide.square()).sum(), (wide * (2 * wide - 1)).sum(),
      (narrow * (2 * narrow - 1)).sum();
  add_gram(values, normal);
  return values.lazyProduct(solve_normal_equations(normal, slopes));
}

/// One damped Newton step toward the likeliest unmixing (Pham and Garat 1997): the sources are to be
/// multiplied by the result. Unlike a rotation, it can undo the error that whitening takes from chance
/// correlations.
Eigen::MatrixXd likelihood_step(const Eigen::MatrixXd& sources) {
  const Eigen::Index d = sources.cols();
  Eigen::MatrixXd scores(sources.rows(), d), step = Eigen::MatrixXd::Identity(d, d);
  for (Eigen::Index a = 0; a < d; ++a) scores.col(a) = estimate_score(sources.col(a));
  const Eigen::MatrixXd slopes = scores.transpose().lazyProduct(sources) / sources.rows();
  const Eigen::VectorXd curvature = (scores.colwise().squaredNorm() / sources.rows()).array() + 0.5;
  for (Eigen::Index a = 0; a < d; ++a) {
    for (Eigen::Index b = 0; b < d; ++b) {
      if (a != b)
        step(b, a) = (slopes(b, a) - curvature[b] * slopes(a, b)) / (curvature[a] * curvature[b] - 1);
    }
  }
  return step;
}

}  // namespace

IndependentAxes::IndependentAxes(const CentredCloud& cloud) {
  const auto [variances, axes] = principal_axes(cloud.x.transpose().lazyProduct(cloud.x) / cloud.count());
  const Eigen::VectorXd deviations = variances.cwiseSqrt();

  Eigen::MatrixXd transposed = axes * deviations.cwiseInverse().asDiagonal();
  sources = cloud.x.lazyProduct(transposed);
  for (int round = 0, turned = 1; round < 12 && turned > 0; ++round) {
    turned = 0;
    for (int i = 0; i < cloud.dimension(); ++i) {
      for (int j = 0; j < i; ++j) {
        const double angle = best_angle(sources.col(i), sources.col(j));
        if (abs(angle) > 0.005) ++turned;
        const Eigen::JacobiRotation<double> rotation(std::cos(angle), -std::sin(angle));
        for (Eigen::MatrixXd* matrix : {&sources, &transposed}) matrix->applyOnTheRight(i, j, rotation);
      }
    }
  }
  for (int round = 0; round < 3 && cloud.dimension() > 1; ++round) {
    transposed = transposed.lazyProduct(likelihood_step(sources)).eval();
    sources = cloud.x.lazyProduct(transposed);
    const Eigen::VectorXd scales = std::sqrt(cloud.count()) * sources.colwise().norm().cwiseInverse();
    sources *= scales.asDiagonal();
    transposed *= scales.asDiagonal();
  }
  unmixing = transposed.transpose();
  Eigen::MatrixXd normal = sources.transpose().lazyProduct(sources);
  mixing = solve_definite(normal, sources.transpose().lazyProduct(cloud.x)).transpose();
}

bool IndependentAxes::are_independent() const {
  const Eigen::Index d = sources.cols();
  if (d == 1) return true;
  // An even and an odd feature of each source. They are bounded, so heavy tails cannot fake a correlation.
  Eigen::MatrixXd features(sources.rows(), 2 * d);
  features << (1 + sources.array().square()).inverse(), sources.array() / (1 + sources.array().square());
  features.rowwise() -= features.colwise().mean().eval();
  features.colwise().normalize();
  const double limit =
      9 +
      2 * std::log(1.5 * static_cast<double>(d * (d - 1)));  // chi-squared, allowing for the number of tests
  for (Eigen::Index even = 0; even < d; ++even) {
    for (Eigen::Index other = even + 1; other < 2 * d; ++other) {
      if (other != even + d &&
          static_cast<double>(sources.rows()) * square(features.col(even).dot(features.col(other))) > limit)
        return false;
    }
  }
  return true;
}

}  // namespace filterbench
