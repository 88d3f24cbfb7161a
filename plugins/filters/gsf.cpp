#include "filters.hpp"
#include "gaussian_sum/gaussian_sum.hpp"
#include "gaussian_sum/priors.hpp"

namespace filterbench {
namespace {

class Gsf : public GaussianSum {
 public:
  static Declaration declare() {
    return {"gsf",
            "Gaussian sum filter: a weighted bank of extended Kalman filters",
            "Alspach and Sorenson (1972), Nonlinear Bayesian estimation using Gaussian sum approximations",
            {{"components", Type::integer, optional,
              "Number of components; if left out, as many as the prior has, or 24 for a uniform angle",
              between(1, 100000)}}};
  }

  explicit Gsf(const Arguments& arguments) : GaussianSum(arguments.system(), prior(arguments)) {}

 private:
  static Gaussians prior(const Arguments& arguments) {
    const Description& system = arguments.system().description();
    const bool given = arguments.has("components");
    if (system.uniform_prior)
      return cover_circle(system.states.periods[0], given ? arguments.integer("components") : 24);
    arguments.require(
        !given || arguments.integer("components") == std::ssize(system.prior), "components",
        "must equal the prior's " + std::to_string(system.prior.size()) + " components, or be left out");
    return system.prior;
  }
};

}  // namespace

Plugin gsf_filter() { return plugin<Gsf>(); }

}  // namespace filterbench
