#include "filters.hpp"
#include "gaussian_sum/gaussian_sum.hpp"

namespace filterbench {
namespace {

struct Ekf : GaussianSum {
  static Declaration declare() {
    return {"ekf",
            "Extended Kalman filter, which takes the mean and covariance of the prior and of each noise",
            "Anderson and Moore (1979), Optimal Filtering", with_shared_parameters()};
  }

  explicit Ekf(const Arguments& arguments) : GaussianSum(arguments, one_gaussian(arguments)) {}
};

}  // namespace

Plugin ekf_filter() { return plugin<Ekf>(); }

}  // namespace filterbench
