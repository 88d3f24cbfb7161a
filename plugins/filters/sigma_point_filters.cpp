// The Gaussian filters that differ from the extended Kalman filter only in their rule of quadrature.
#include "filters.hpp"
#include "gaussian_sum/gaussian_sum.hpp"

namespace filterbench {
namespace {

struct Ukf : GaussianSum {
  static Declaration declare() {
    return {
        "ukf", "Unscented Kalman filter, with 2n + 1 scaled sigma points",
        "Wan and van der Merwe (2000), The unscented Kalman filter for nonlinear estimation",
        with_shared_parameters(
            {{"alpha", Type::number, "1", "Scales the spread of the points", between(1e-4, 100)},
             {"beta", Type::number, "2", "Extra weight of the centre in covariances", at_least(0)},
             {"kappa", Type::number, "0", "The points lie alpha sqrt(n + kappa) standard deviations out"}})};
  }

  explicit Ukf(const Arguments& arguments)
      : GaussianSum(arguments, one_gaussian(arguments, rule(arguments))) {}

  static sigma_points::Rule rule(const Arguments& arguments) {
    const int n = with_few_states(arguments).description().states.size();
    const double alpha = arguments.number("alpha"), kappa = arguments.number("kappa");
    arguments.require(n + kappa > 0, "kappa",
                      "must be above -" + std::to_string(n) + ", minus the number of states");
    const double stretch = square(alpha) * (n + kappa) / n;  // of the cubature rule's variance
    Quadrature nodes{{1 - 1 / stretch, std::vector<double>(n)}};
    for (QuadratureNode& node : cubature(n)) {
      node.weight /= stretch;
      for (double& x : node.x) x *= std::sqrt(stretch);
      nodes.push_back(std::move(node));
    }
    return {nodes, 1 - square(alpha) + arguments.number("beta")};
  }
};

/// Angles and rotations are unwrapped from the first node, so if there are any that node must be the centre.
sigma_points::Rule centre_first(Quadrature nodes, const Description& system) {
  const auto is_centre = [](const QuadratureNode& node) {
    return std::ranges::all_of(node.x, [](double x) { return abs(x) < 1e-9; });
  };
  const auto has_angles = [](const Space& space) {
    return space.is_curved() || std::ranges::any_of(space.periods, [](Period period) { return period != 0; });
  };
  if (const auto centre = std::ranges::find_if(nodes, is_centre); centre != nodes.end()) {
    std::iter_swap(nodes.begin(), centre);
  } else if (has_angles(system.states) || has_angles(system.channels)) {
    nodes.insert(nodes.begin(), {0, std::vector<double>(system.states.size())});
  }
  return {nodes};
}

struct Ckf : GaussianSum {
  static Declaration declare() {
    return {"ckf", "Cubature Kalman filter, with 2n points of equal weight", citations::cubature,
            with_shared_parameters()};
  }

  explicit Ckf(const Arguments& arguments)
      : GaussianSum(arguments, one_gaussian(arguments, rule(arguments))) {}

  static sigma_points::Rule rule(const Arguments& arguments) {
    const Description& system = with_few_states(arguments).description();
    return centre_first(cubature(system.states.size()), system);
  }
};

struct GaussHermite : GaussianSum {
  static constexpr int most_points = 100000;

  static Declaration declare() {
    return {"gauss-hermite", "Gauss-Hermite Kalman filter, with order^n points",
            "Ito and Xiong (2000), Gaussian filters for nonlinear filtering problems",
            with_shared_parameters({{"order", Type::integer, "3", "Points per state", between(2, 100)}})};
  }

  explicit GaussHermite(const Arguments& arguments)
      : GaussianSum(arguments, one_gaussian(arguments, rule(arguments))) {}

  static sigma_points::Rule rule(const Arguments& arguments) {
    const int n = arguments.dimension(), order = arguments.integer("order");
    arguments.require(std::pow(order, n) <= most_points, "order",
                      "needs " + std::to_string(order) + "^" + std::to_string(n) +
                          " points, and the limit is " + std::to_string(most_points) +
                          "; lower it or use ckf");
    return centre_first(gauss_hermite(n, order), arguments.system().description());
  }
};

}  // namespace

Plugin ukf_filter() { return plugin<Ukf>(); }
Plugin ckf_filter() { return plugin<Ckf>(); }
Plugin gauss_hermite_filter() { return plugin<GaussHermite>(); }

}  // namespace filterbench
