#include "filters.hpp"
#include "gaussian_sum/gaussian_sum.hpp"
#include "gaussian_sum/priors.hpp"

namespace filterbench {
namespace {

struct Ekf : GaussianSum {
  static Declaration declare() {
    return {"ekf", "Extended Kalman filter, started from the prior's mean and covariance",
            "Anderson and Moore (1979), Optimal Filtering"};
  }

  explicit Ekf(const Arguments& arguments)
      : GaussianSum(arguments.system(), {collapse(arguments.system().description().prior,
                                                  arguments.system().description().states.periods)}) {}
};

}  // namespace

Plugin ekf_filter() { return plugin<Ekf>(); }

}  // namespace filterbench
