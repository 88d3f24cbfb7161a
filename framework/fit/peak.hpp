// The top of a log-likelihood on the unit cube, by Newton's method on central differences.
#pragma once

#include <functional>
#include <vector>

namespace filterbench::host {

using Shares = std::vector<double>;

struct LikelihoodSurface {
  std::function<double(const Shares&)> at;  ///< -infinity where the model or the filter fails
  Shares vague;                             ///< for each axis, a standard error so large that it says nothing
};

struct Peak {
  Shares top;
  std::vector<bool> is_free;  ///< the other axes are held where they are
  Shares centre{}, steps{};   ///< of the latest differences
  Shares errors{};            ///< from the inverse Hessian; NaN on an axis that is held or not identified
  bool has_converged = false;

  static Peak near(const Shares& start) {
    return {start, std::vector(start.size(), true), start, Shares(start.size(), 1e-4)};
  }
};

struct ClimbOptions {
  double spacing = 0.03;    ///< of the differences, in standard errors
  double tolerance = 1e-6;  ///< in nats
};

/// Starts at the centre of `peak`, and with its steps. It gives up where the surface is far from quadratic.
Peak climb(const LikelihoodSurface& surface, Peak peak, const ClimbOptions& options = {});

}  // namespace filterbench::host
