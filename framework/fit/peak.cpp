#include "peak.hpp"

#include <Eigen/Eigenvalues>
#include <cmath>
#include <limits>

namespace filterbench::host {
namespace {

/// The slopes and the negative Hessian on the free axes.
class Quadratic {
 public:
  /// Adapts the peak's steps.
  Quadratic(const LikelihoodSurface& surface, Peak& peak, double spacing)
      : surface_(surface), centre_(peak.centre), height_(surface.at(centre_)) {
    const auto size = static_cast<int>(centre_.size());
    slopes_ = Eigen::VectorXd::Zero(size);
    curvature_ = Eigen::MatrixXd::Zero(size, size);
    Shares& h = peak.steps;
    for (int i = 0; i < size; ++i) {
      if (!peak.is_free[i]) continue;
      measure_axis(i, h[i], spacing);
      if (curvature_(i, i) * std::pow(surface.vague[i], 2) < 1) continue;
      for (const int j : axes_) {
        const double fall = -(rise(i, h[i], j, h[j]) + rise(i, -h[i], j, -h[j]));
        curvature_(i, j) = curvature_(j, i) =
            (fall - curvature_(i, i) * h[i] * h[i] - curvature_(j, j) * h[j] * h[j]) / (2 * h[i] * h[j]);
      }
      axes_.push_back(i);
    }
  }

  struct Summit {
    Shares top, errors;
    double rise = 0;  ///< NaN if there is no summit
  };

  [[nodiscard]] double height() const { return height_; }

  /// Directions along which the likelihood is level are left out, and so are the errors of the axes in them.
  [[nodiscard]] Summit summit() const {
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    Summit summit{centre_, Shares(centre_.size(), nan), curvature_.allFinite() ? 0 : nan};
    if (axes_.empty() || std::isnan(summit.rise)) return summit;
    const Eigen::VectorXd units = curvature_.diagonal()(axes_).cwiseSqrt().cwiseInverse();
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
        units.asDiagonal() * curvature_(axes_, axes_) * units.asDiagonal());
    const Eigen::ArrayXd vague =
        Eigen::Map<const Eigen::ArrayXd>(surface_.vague.data(), slopes_.size())(axes_);
    Eigen::ArrayXd move = Eigen::ArrayXd::Zero(units.size()), variances = move, level = move;
    for (int k = 0; k < units.size(); ++k) {
      const double bend = solver.eigenvalues()[k];
      const Eigen::ArrayXd direction = units.array() * solver.eigenvectors().col(k).array();
      if (bend < -1e-2) summit.rise = nan;
      if (bend < 1e-5 || (bend < 1e-2 && (direction.square() > bend * vague.square()).any())) {
        level += solver.eigenvectors().col(k).array().square();
        continue;
      }
      const double slope = direction.matrix().dot(slopes_(axes_));
      move += direction * (slope / bend);
      variances += direction.square() / bend;
      summit.rise += 0.5 * slope * slope / bend;
    }
    for (int k = 0; const int i : axes_) {
      summit.top[i] += move[k];
      if (level[k] < 1e-3) summit.errors[i] = std::sqrt(variances[k]);
      ++k;
    }
    return summit;
  }

 private:
  [[nodiscard]] double rise(int i, double along_i, int j = 0, double along_j = 0) const {
    Shares point = centre_;
    point[i] += along_i;
    point[j] += along_j;
    return surface_.at(point) - height_;
  }

  /// Finds a step of about `spacing` standard errors, within the cube.
  void measure_axis(int i, double& step, double spacing) {
    constexpr int most_tries = 6;
    const double room = std::min({centre_[i], 1 - centre_[i], 0.05}), wanted = spacing * spacing;
    for (int tries = 1;; ++tries) {
      step = std::min(step, room);
      const double ahead = rise(i, step), behind = rise(i, -step), fall = -(ahead + behind);
      slopes_[i] = (ahead - behind) / (2 * step);
      curvature_(i, i) = fall / (step * step);
      if (tries == most_tries || (fall < 4 * wanted && (fall > wanted / 30 || step == room))) return;
      step *= std::clamp(std::sqrt(wanted / std::max(fall, 0.0)), 0.01, 30.0);
    }
  }

  const LikelihoodSurface& surface_;
  Shares centre_;
  double height_;
  std::vector<int> axes_;  ///< those that are free and not level
  Eigen::VectorXd slopes_;
  Eigen::MatrixXd curvature_;
};

bool is_inside(const Peak& peak) {
  for (std::size_t i = 0; i < peak.top.size(); ++i) {
    if (peak.is_free[i] && (peak.top[i] <= 0 || peak.top[i] >= 1)) return false;
  }
  return true;
}

}  // namespace

Peak climb(const LikelihoodSurface& surface, Peak peak, const ClimbOptions& options) {
  constexpr int most_rounds = 5;
  constexpr double relative_tolerance = 0.007;  // which leaves the errors right to about 1%
  peak.has_converged = false;
  for (int round = 0; round < most_rounds; ++round) {
    const Quadratic quadratic(surface, peak, options.spacing);
    const auto [top, errors, foreseen] = quadratic.summit();
    peak.top = top;
    peak.errors = errors;
    if (std::isnan(foreseen) || !is_inside(peak)) break;
    const double rise = foreseen < options.tolerance ? foreseen : surface.at(top) - quadratic.height();
    peak.has_converged =
        std::abs(rise - foreseen) < std::max(options.tolerance, relative_tolerance * foreseen);
    if (peak.has_converged) return peak;
    if (rise < 0) break;
    peak.centre = top;
  }
  peak.top = peak.centre;
  return peak;
}

}  // namespace filterbench::host
