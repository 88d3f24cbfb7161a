// A density for weighted points: a Gaussian mixture, grown by splitting.
//
// A component whose points look Gaussian is kept. Any other is cut in two, refined by expectation
// maximisation, and kept split if the Hannan-Quinn information criterion improves. The cost is linear in the
// number of points, and the result does not depend on the units of the state. A large cloud's shape is found
// on a sample, and then fitted to all of it.
#pragma once

#include "filterbench/belief/mixture_steps.hpp"

namespace filterbench {

class MixtureFit {
 public:
  const std::vector<FittedComponent>& fit(const Points& points, Periods periods) {
    const bool is_large = points.x.columns > most_points;
    const Points sample = is_large ? sample_.apply(points, most_points) : points;
    components_.resize(1);
    whole_.use(sample, periods);
    whole_.start_from_shares(components_);
    for (int c = 0; c < std::ssize(components_) && components_.size() < most_components;) {
      if (try_split(c, {sample.x, whole_.shares.block().row_range(c, 1)}, periods)) {
        whole_.share_out(components_);
      } else {
        ++c;
      }
    }
    std::vector<FittedComponent> refined = components_;
    if (refined.size() > 2 && std::isfinite(whole_.refine(refined))) components_ = refined;
    if (is_large) {
      whole_.use(points, periods);
      if (std::isfinite(whole_.share_out(components_))) whole_.estimate(components_);
    }
    return components_;
  }

 private:
  static constexpr int most_components = 16, most_points = 8192, most_points_per_split = 4096;

  /// Tries to replace component `c`, which has its part of each point's weight in `members`, by two.
  bool try_split(int c, const Points& members, Periods periods) {
    const double plenty = effective_count(members.weights);
    if (!(plenty >= 2 * whole_.enough_points())) return false;
    const Points own = own_.apply(members, std::min<double>(2 * plenty, most_points_per_split));
    std::vector<FittedComponent> one{components_[c]}, halves(2);
    part_.use(own, periods);
    part_.estimate(one);
    const double count = one[0].effective_points;
    const Block z = part_.whiten(one[0]);
    const int axis = least_gaussian_axis({z, own.weights}, count);
    if (axis < 0) return false;

    const double before = part_.share_out(one);
    const Block shares = part_.shares.shape(2, z.columns);
    sweep(z.columns, [&](Cursor at) {
      at.store(shares, 0, select(at.load(z, axis) < 0.0, at.load(own.weights, 0), 0.0));
      at.store(shares, 1, at.load(own.weights, 0) - at.load(shares, 0));
    });
    part_.start_from_shares(halves);
    if (!(part_.refine(halves) > before + part_.penalty(count))) return false;
    for (FittedComponent& half : halves) half.weight *= components_[c].weight;
    components_[c] = halves[0];
    components_.push_back(halves[1]);
    return true;
  }

  /// The axis with the most significant skewness, kurtosis or curvature; -1 if none is significant.
  static int least_gaussian_axis(const Points& whitened, double count) {
    const ConstBlock z = whitened.x;
    int best = -1;
    double best_evidence = 3 + 2.0 * z.rows;  // chi-squared with dimension + 1 degrees of freedom
    for (int a = 0; a < z.rows; ++a) {
      const auto moment = [&](auto factor) {
        return sum_columns(z.columns, [&](int c) {
          return Cursor{c}.load(whitened.weights, 0) * square(Cursor{c}.load(z, a)) * factor(Cursor{c});
        });
      };
      // On a log scale, because two modes can lower the kurtosis only a little.
      double evidence =
          square(3 * std::log(moment([&](Cursor at) { return square(at.load(z, a)); }) / 3)) / 24;
      for (int b = 0; b < z.rows; ++b) {
        evidence += square(moment([&](Cursor at) { return at.load(z, b); })) / (a == b ? 6 : 2);
      }
      if (count * evidence > best_evidence) best_evidence = count * evidence, best = a;
    }
    return best;
  }

  std::vector<FittedComponent> components_;
  Thinning sample_, own_;
  MixtureSteps whole_, part_;
};

/// Gives particles or a grid a `mixture`, which lasts until the next call.
class DensityEstimate {
 public:
  Belief attach(Belief belief, Periods periods) {
    if (belief.form == Form::mixture) return belief;
    const int n = static_cast<int>(periods.size());
    fits_.resize(belief.episodes);
    for (int e = 0; e < belief.episodes; ++e) fits_[e] = fit_.fit(belief.points[e], periods);
    const auto most = static_cast<int>(std::ranges::max_element(fits_, {}, std::ranges::size)->size());
    const Mixture all = belief.mixture = Mixture::in(storage_, n, most, padded(belief.episodes));
    fill(all.data, 1);
    fill(all.log_weights(), -infinity);

    for (int e = 0; e < belief.episodes; ++e) {
      const auto& components = fits_[e];
      for (int c = 0; c < std::ssize(components); ++c) {
        const Mixture slot = all.component(c);
        slot.log_weights()(0, e) = std::log(components[c].weight);
        for (int i = 0; i < n; ++i) slot.means()(i, e) = components[c].mean[i];
        for (int i = 0; i < triangle(n); ++i) slot.factors()(i, e) = components[c].factors[i];
      }
    }

    return belief;
  }

 private:
  MixtureFit fit_;
  std::vector<std::vector<FittedComponent>> fits_;
  Buffer storage_;
};

}  // namespace filterbench
