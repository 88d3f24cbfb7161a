#include <Eigen/Cholesky>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/random/sobol.hpp>

#include "entropy.hpp"
#include "filterbench/belief/density.hpp"
#include "filterbench/quadrature.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

/// Unlike Gauss's, its nodes are close enough to see a narrow component within a wide one.
Quadrature trapezoid() {
  constexpr double spacing = 0.25;
  constexpr int reach = 30;
  Quadrature rule;
  for (int i = -reach; i <= reach; ++i)
    rule.push_back({spacing * std::exp(-0.5 * (square(i * spacing) + log_two_pi)), {i * spacing}});
  return rule;
}

/// Pairs of opposite nodes of equal weight, with Sobol's directions and a radius from each stratum of its
/// law. Overlapping components make the integrand far from polynomial, which defeats the rules of low degree.
Quadrature spread_evenly(int dimension, int pairs) {
  boost::random::sobol sobol(dimension + 1);
  const auto uniform = [&](int pair) {
    return (pair == 0 ? 0 : 0x1p-64 * static_cast<double>(sobol())) + 0.5 / pairs;
  };
  Eigen::MatrixXd nodes(dimension, pairs);
  for (int pair = 0; pair < pairs; ++pair) {
    // The mean of the squared radius within its stratum, so that a lone component comes out exact.
    const double middle = uniform(pair), shape = 0.5 * dimension;
    const auto moment_below = [&](double level) {
      return level < 1 ? dimension * boost::math::gamma_p(shape + 1, boost::math::gamma_p_inv(shape, level))
                       : dimension;
    };
    const double squared_radius =
        pairs * (moment_below(middle + 0.5 / pairs) - moment_below(middle - 0.5 / pairs));
    for (double& entry : nodes.col(pair)) entry = boost::math::erf_inv(2 * uniform(pair) - 1);
    nodes.col(pair) *= std::sqrt(squared_radius) / nodes.col(pair).norm();
  }
  // Whitened, it is exact for quadratics.
  if (2 * dimension <= pairs)
    nodes = Eigen::MatrixXd(nodes * nodes.transpose() / pairs).llt().matrixL().solve(nodes).eval();
  Quadrature rule;
  for (const double sign : {1, -1}) {
    for (int pair = 0; pair < pairs; ++pair) {
      const Eigen::VectorXd x = sign * nodes.col(pair);
      rule.push_back({0.5 / pairs, {x.begin(), x.end()}});
    }
  }
  return rule;
}

/// A mixture has no closed form, so p^(r - 1) or log p is integrated under each component in turn. The nodes
/// are drawn in by sqrt(r), to where the integrand lies, which makes the rule exact for components that do
/// not overlap.
class EntropyOfOrder : public Entropy<EntropyOfOrder> {
 public:
  EntropyOfOrder(const Arguments& arguments, double order) : Entropy(arguments, order) {
    const int n = dimension();
    rule_ = n == 1 ? trapezoid() : n == 2 ? gauss_hermite(n, 11) : spread_evenly(n, n > 5 ? 512 : 256);
    for (QuadratureNode& node : rule_) {
      double squares = 0;
      for (double& x : node.x) squares += square(x /= std::sqrt(order));
      log_node_weights_.push_back(std::log(node.weight) +
                                  0.5 * ((order - 1) * squares - n * std::log(order)));
    }
  }

  static constexpr double cycles_per_pair = 100;

  template <Pass pass>
  void of_group(const Mixture& group, Block scores) {
    density_.of(group, periods());
    Block total = total_.shape(1, group.width);
    fill(total, order_ == 1 ? 0 : -infinity);
    integrate<forward>(group, total);
    if constexpr (pass == backward) total = total_.tracked();
    sweep<pass>(group.width, [&](auto at) {
      at.store(scores, 0, at.load(total, 0) * (order_ == 1 ? -bits_per_nat : bits_per_nat / (1 - order_)));
    });
    if constexpr (pass == backward) integrate<backward>(group, total);
  }

 private:
  /// `total` becomes the mean of log p, or for other orders the log of the mean of p^(r - 1).
  template <Pass pass>
  void integrate(const Mixture& mixture, Block total) {
    for (int c = 0; c < mixture.components(); ++c) {
      const Mixture term = mixture.component(c);
      for (std::size_t k = 0; k < rule_.size(); ++k) {
        const auto node = [&](int i) { return rule_[k].x[i]; };
        Block x = x_.shape(mixture.dimension, mixture.width),
              log_density = log_density_.shape(1, mixture.width);
        sweep(mixture.width, [&](Cursor at) { place(at, term, node, x); });
        density_.log_at(x, log_density);
        if constexpr (pass == backward) x = x_.tracked(), log_density = log_density_.tracked();
        sweep<pass>(mixture.width,
                    [&](auto at) { accumulate<pass>(at, term, log_node_weights_[k], log_density, total); });
        if constexpr (pass == backward) {
          density_.log_at<backward>(x, log_density);
          sweep<backward>(mixture.width, [&](auto at) { place(at, term, node, x); });
        }
      }
    }
  }

  template <Pass pass>
  void accumulate(auto at, const Mixture& term, double log_node_weight, ConstBlock log_density,
                  Block total) const {
    const auto log_weight = at.load(term.log_weights(), 0) + log_node_weight, log_p = at.load(log_density, 0);
    if (order_ == 1) return at.add(total, 0, exp(log_weight) * log_p);
    const auto log_term = log_weight + (order_ - 1) * log_p;
    if constexpr (pass == forward) {
      at.store(total, 0, log_sum(at.load(total, 0), log_term));
    } else {  // a term's share of the sum is the derivative of its log
      at.add(total, 0, exp(log_term - at.constant(total, 0)));
    }
  }

  Quadrature rule_;
  std::vector<double> log_node_weights_;

  Density density_;
  Buffer x_, log_density_, total_;
};

struct Shannon : EntropyOfOrder {
  static Declaration declare() {
    return {"shannon",
            "Differential entropy of the belief, in bits",
            "Cover and Thomas (1991), Elements of Information Theory",
            {states_parameter(UsualStates::all)}};
  }

  explicit Shannon(const Arguments& arguments) : EntropyOfOrder(arguments, 1) {}
};

struct Renyi : EntropyOfOrder {
  static Declaration declare() {
    return {"renyi",
            "Renyi entropy of any order, in bits, by quadrature; renyi2 is exact and faster",
            citations::active_estimation,
            {states_parameter(UsualStates::all),
             {"order", Type::number, "2", "1 gives Shannon's entropy; higher orders look at the peaks",
              between(0.05, 1000)}}};
  }

  explicit Renyi(const Arguments& arguments) : EntropyOfOrder(arguments, arguments.number("order")) {}
};

}  // namespace

Plugin shannon_measure() { return plugin<Shannon>(); }
Plugin renyi_measure() { return plugin<Renyi>(); }

}  // namespace filterbench
