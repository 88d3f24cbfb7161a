#include "divergence.hpp"

#include "filterbench/belief/moments.hpp"

namespace filterbench::host {
namespace {

constexpr double far_sds = 5, least_weight = 1e-7;

}  // namespace

int Divergence::count(const Scene& scene) {
  const Belief& belief = scene.belief;
  const int n = scene.truth.rows;
  const Block mean = mean_.shape(n, belief.episodes), variances = variances_.shape(n, belief.episodes);
  means(belief, periods_, mean);
  covariances(belief, periods_, mean, Entries::variances, variances);
  int diverged = 0;
  for (int e = 0; e < belief.episodes; ++e) {
    // In some state, and by more than round-off. A state without a truth is never far.
    const auto is_far = [&](ConstBlock centres, int column, auto squared_reach) {
      for (int i = 0; i < n; ++i) {
        const double truth = scene.truth(i, e);
        if (square(wrap(centres(i, column) - truth, periods_[i])) > squared_reach(i) + 1e-18 * square(truth))
          return true;
      }
      return false;
    };
    bool far = is_far(mean, e, [&](int i) { return square(far_sds) * variances(i, e); });
    // The truth may still be in a light mode.
    const Mixture& mixture = belief.mixture;
    for (int c = e; far && belief.form == Form::mixture && c < mixture.data.columns; c += mixture.width) {
      const auto factor = [&](int k) { return mixture.factors()(k, c); };
      far = mixture.log_weights()(0, c) < std::log(least_weight) ||
            is_far(
                mixture.means(), c,
                [&](int i) { return square(far_sds) * entry_of(Size<dynamic>{}, factor, i, i); });
    }
    for (int c = 0; far && belief.form != Form::mixture && c < belief.points[e].x.columns; ++c)
      far = belief.points[e].weights(0, c) < least_weight ||
            is_far(belief.points[e].x, c, [&](int i) { return variances(i, e); });
    diverged += far ? 1 : 0;
  }
  return diverged;
}

}  // namespace filterbench::host
