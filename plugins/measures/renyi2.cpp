#include "entropy.hpp"
#include "filterbench/belief/density.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

/// H2 = -log2 of the integral of the squared density. For a mixture that is the sum over pairs of
/// a_i a_j N(mu_i - mu_j, P_i + P_j) (Baglietto et al., theorem 1).
class Renyi2 : public Entropy<Renyi2> {
 public:
  static Declaration declare() {
    return {"renyi2",
            "Quadratic Renyi entropy of the belief, in bits",
            citations::active_estimation,
            {states_parameter(UsualStates::all)}};
  }

  explicit Renyi2(const Arguments& arguments) : Entropy(arguments, 2) {}

  static constexpr double cycles_per_pair = 3;

  template <Pass pass>
  void of_group(const Mixture& group, Block scores) {
    with_size<2>(group.dimension, [&](auto n) {
      images_.find(group, periods(), 2);
      Mixture terms = Mixture::in(terms_, n, group.components(), max_lanes);
      Block total = total_.shape(1, max_lanes);
      fill(total, 0);
      multiply_out_terms<forward>(n, group, terms);
      sum_pairs<forward>(n, terms, total);
      if constexpr (pass == backward) terms.data = terms_.tracked(), total = total_.tracked();
      sweep<pass>(max_lanes, [&](auto at) {
        at.store(scores, 0, bits_per_nat * (0.5 * n * log_two_pi - log(at.load(total, 0))));
      });
      if constexpr (pass == backward) {
        sum_pairs<backward>(n, terms, total);
        multiply_out_terms<backward>(n, group, terms);
      }
    });
  }

 private:
  /// `terms` is the mixture with covariances in place of their factors, since pairs add them.
  template <Pass pass>
  static void multiply_out_terms(auto n, const Mixture& group, const Mixture& terms) {
    sweep<pass>(group.data.columns, [&](auto at) {
      auto covariance = load_rows(at, group.factors(), triangle(n));
      multiply_out(n, covariance);
      store_rows(at, terms.factors(), triangle(n), covariance);
      store_rows(at, terms.means(), n, load_rows(at, group.means(), n));
      at.store(terms.log_weights(), 0, at.load(group.log_weights(), 0));
    });
  }

  template <Pass pass>
  void sum_pairs(auto n, const Mixture& terms, Block total) {
    const int components = terms.components();
    images_.for_each(n, [&](const auto& shift, ConstBlock counted) {
      for (int i = 0; i < components; ++i) {
        const Mixture first = terms.component(i);
        sweep<pass, n.fixed == dynamic ? dynamic : 40 * n.fixed>(
            i + 1, max_lanes, [&](auto at, auto episode) {
              auto gap = load_rows(at, terms.means(), n);
              auto factors = load_rows(at, terms.factors(), triangle(n));
              repeat(n, [&](int k) {
                gap[k] = wrap(gap[k] - episode.load(first.means(), k), periods()[k]) + shift[k];
              });
              repeat(triangle(n), [&](int k) { factors[k] += episode.load(first.factors(), k); });
              factorise(n, factors);
              decorrelate(n, factors, gap);
              auto exponent = at.load(terms.log_weights(), 0) + episode.load(first.log_weights(), 0);
              NumberOf<decltype(at)> height =
                  episode.constant(counted, 0) * (at.column < i * max_lanes ? 2 : 1);
              repeat(n, [&](int k) {
                const auto scale = inverse_sqrt(factors[lower(k, k)]);
                exponent -= 0.5 * square(gap[k] * scale);
                height *= scale;
              });
              episode.add(total, 0, height * exp(exponent));
            });
      }
    });
  }

  Images images_;
  Buffer terms_, total_;
};

}  // namespace

Plugin renyi2_measure() { return plugin<Renyi2>(); }

}  // namespace filterbench
