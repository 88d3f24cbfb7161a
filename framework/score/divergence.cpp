#include "divergence.hpp"

#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>

#include "filterbench/belief/moments.hpp"
#include "filterbench/belief/outside.hpp"

namespace filterbench::host {
namespace {

constexpr double least_weight = 1e-7;

/// How many deviations from the mean are far. Each state is one more chance of a false alarm, so past `few`
/// of them the distance grows, to keep the rate that a Gaussian of that many has. Beside N draws from a right
/// belief, the truth has Student's law with N - 1 degrees of freedom, times sqrt((N + 1) / (N - 1)).
double far_sds(const Belief& belief, int states) {
  constexpr double usual = 5, few = 50;
  if (states <= few) return usual;
  const boost::math::normal gaussian;
  const double tail = cdf(gaussian, -usual) * few / states;
  if (belief.form != Form::particles) return -quantile(gaussian, tail);
  const double freedom = std::max(belief.points[0].x.columns - 1, 1);
  return -quantile(boost::math::students_t(freedom), tail) * std::sqrt(1 + 2 / freedom);
}

/// By more than round-off. A state without a truth is never far.
auto is_far(auto centre, auto truth, Period period, auto squared_reach) {
  return square(wrap(centre - truth, period)) > squared_reach + 1e-18 * square(truth);
}

}  // namespace

void Divergence::start(int episodes) { fill(diverged_.shape(1, episodes), 0); }

/// The truth must be far from the mean in some state, and not in a light mode either. One of the two tests is
/// quick, and nearly always clears the whole batch.
void Divergence::check(const Scene& scene) {
  const Belief& belief = scene.belief;
  const Block suspected = suspected_.shape(1, belief.episodes);
  if (far_sds_ == 0) far_sds_ = far_sds(belief, scene.truth.rows);
  if (!(belief.form == Form::mixture ? suspect_mixtures(scene) : suspect_points(scene))) return;

  const int n = scene.truth.rows;
  const Block mean = mean_.shape(n, belief.episodes), variances = variances_.shape(n, belief.episodes);
  means(belief, periods_, mean);
  covariances(belief, periods_, mean, Entries::variances, variances);
  for (int e = 0; e < belief.episodes; ++e) {
    const auto lies_beyond = [&](ConstBlock centres, int column, double sds) {
      for (int i = 0; i < n; ++i) {
        if (is_far(centres(i, column), scene.truth(i, e), periods_[i], square(sds) * variances(i, e)))
          return true;
      }
      return false;
    };
    bool far = suspected(0, e) != 0 && lies_beyond(mean, e, far_sds_);
    for (int c = 0; far && belief.form != Form::mixture && c < belief.points[e].x.columns; ++c)
      far = belief.points[e].weights(0, c) < least_weight || lies_beyond(belief.points[e].x, c, 1);
    if (far) diverged_.block()(0, e) = 1;
  }
}

/// Whether the truth is far from every component.
bool Divergence::suspect_mixtures(const Scene& scene) {
  const Mixture& mixture = scene.belief.mixture;
  bool found = false;
  with_size<2>(mixture.dimension, [&](auto n) {
    sweep(mixture.width, [&](Cursor episode) {
      const Mask open =
          episode.load(diverged_.block(), 0) == 0.0 && Pack::columns(episode.column) < scene.belief.episodes;
      const Mask far =
          outside_every_component(mixture, episode, open, std::log(least_weight), [&](Cursor at) {
            Mask outside{false, false};
            repeat(n, [&](int i) {
              const Pack variance = entry_of(n, [&](int k) { return at.load(mixture.factors(), k); }, i, i);
              outside = outside || is_far(at.load(mixture.means(), i), episode.load(scene.truth, i),
                                          periods_[i], square(far_sds_) * variance);
            });
            return outside;
          });
      episode.store(suspected_.block(), 0, select(far, 1.0, 0.0));
      found = found || any(far);
    });
  });
  return found;
}

/// Whether the truth is over three deviations from the mean, by one pass of moments about the truth.
bool Divergence::suspect_points(const Scene& scene) {
  bool found = false;
  for (int e = 0; e < scene.belief.episodes; ++e) {
    const Points& points = scene.belief.points[e];
    bool suspected = false;
    for (int i = 0; i < points.x.rows && !suspected && diverged_.block()(0, e) == 0; ++i) {
      Pack squares = 0.0;
      const double bias = sum_columns(points.x.columns, [&](int column) {
        const Cursor at{column};
        const Pack gap = wrap(at.load(points.x, i) - scene.truth(i, e), periods_[i]),
                   term = at.load(points.weights, 0) * gap;
        squares += select(Pack::columns(column) < points.x.columns, term * gap, 0.0);
        return term;
      });
      // An angle opposite the truth is cut in two by this unwrapping, and then has a great mean square.
      suspected = square(bias) > 0.9 * sum_of_lanes(squares) ||
                  (periods_[i] != 0 && sum_of_lanes(squares) > square(periods_[i] / 4));
    }
    suspected_.block()(0, e) = suspected ? 1 : 0;
    found = found || suspected;
  }
  return found;
}

void Divergence::finish(int first_episode, Outcome& outcome) const {
  const ConstBlock diverged = diverged_.block();
  for (int e = 0; e < diverged.columns; ++e) {
    if (diverged(0, e) != 0) outcome.diverged_episodes.push_back(first_episode + e), ++outcome.diverged;
  }
}

}  // namespace filterbench::host
