// A density for weighted points: a Gaussian mixture, grown by splitting.
//
// A component whose points look Gaussian is kept. Any other is cut in two, refined by expectation
// maximisation, and kept split if the Hannan-Quinn information criterion improves. The cost is linear in the
// number of points, and the result does not depend on the units of the state. A large cloud's shape is found
// on a sample, and then fitted to all of it.
#pragma once

#include <numeric>

#include "filterbench/belief/dependence.hpp"
#include "filterbench/belief/mixture_steps.hpp"
#include "filterbench/belief/weights.hpp"

namespace filterbench {

class MixtureFit {
 public:
  const std::vector<FittedComponent>& fit(const Points& points, Periods periods) {
    const bool is_large = points.x.columns > most_points;
    const Points sample = is_large ? sample_.apply(points, most_points) : points;
    components_.assign(1, {});
    whole_.use(sample, periods);
    whole_.start_from_shares(components_);
    effective_ = effective_count(points.weights);
    if (effective_ < whole_.enough_points()) return widen(sample, periods), components_;
    for (int c = 0; c < std::ssize(components_);) {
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

  /// About how many nats the latest fit's entropy and log score are off: by the shape that it could not
  /// follow, and by half a parameter's worth of noise for each parameter (Akaike 1974). Those of a split
  /// count twice, since it was searched for.
  [[nodiscard]] double error() const {
    const auto n = static_cast<int>(components_[0].mean.size());
    double total = (static_cast<double>(components_.size()) - 0.5) * Mixture::rows(n) / effective_;
    for (const FittedComponent& component : components_) total += component.weight * component.misfit;
    return total;
  }

 private:
  static constexpr int most_components = 16, most_points = 8192, most_points_per_split = 4096;

  /// Where a few particles hold all the weight, the density is known no more finely than the cloud is spaced
  /// around them. So the nearest particles get a share in the covariance.
  void widen(const Points& points, Periods periods) {
    FittedComponent& only = components_[0];
    const int n = points.x.rows, count = points.x.columns;
    const int neighbours = std::min(count, static_cast<int>(whole_.enough_points()));
    const double share = 1 - effective_ / neighbours;
    const Block distances = distances_.shape(1, count), weights = widened_.assign(points.weights);
    fill(distances, 0);
    for (int i = 0; i < n; ++i) {
      const auto squares = [&](int c) {
        return square(wrap(Cursor{c}.load(points.x, i) - only.mean[i], periods[i]));
      };
      const double scale = inverse_or_zero(sum_columns(count, squares));
      sweep(count, [&](Cursor at) { at.add(distances, 0, scale * squares(at.column)); });
    }
    if (!(share > 0) || !std::isfinite(largest(distances))) return;
    nearest_.resize(count);
    std::iota(nearest_.begin(), nearest_.end(), 0);
    std::ranges::nth_element(nearest_, nearest_.begin() + neighbours - 1, {},
                             [&](int c) { return distances(0, c); });
    sweep(count, [&](Cursor at) { at.store(weights, 0, (1 - share) * at.load(weights, 0)); });
    for (const int c : std::span(nearest_).first(neighbours)) weights(0, c) += share / neighbours;
    const Points near = own_.apply({points.x, weights}, 1e3 * neighbours);
    for_each_entry(n, Entries::all, [&](int entry, int i, int j) {
      only.factors[entry] = covariance_of(near, i, j, [&](int k) { return only.mean[k]; }, periods);
    });
    factorise(n, only.factors);
  }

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
    double negentropy = 0;
    const int axis = least_gaussian_axis({z, own.weights}, count, negentropy);
    // These two show about half of the misfit, on curved and skewed densities of known entropy.
    const auto keep = [&] {
      components_[c].misfit = 2 * (negentropy + dependence_.of(own, one[0].mean, z, periods, count));
      return false;
    };
    if (axis < 0 || components_.size() == most_components) return keep();

    const double before = part_.share_out(one);
    const Block shares = part_.shares.shape(2, z.columns);
    sweep(z.columns, [&](Cursor at) {
      at.store(shares, 0, select(at.load(z, axis) < 0.0, at.load(own.weights, 0), 0.0));
      at.store(shares, 1, at.load(own.weights, 0) - at.load(shares, 0));
    });
    part_.start_from_shares(halves);
    if (!(part_.refine(halves) > before + part_.penalty(count))) return keep();
    for (FittedComponent& half : halves) half.weight *= components_[c].weight;
    components_[c] = halves[0];
    components_.push_back(halves[1]);
    return true;
  }

  /// The axis with the most significant skewness, kurtosis or curvature; -1 if none is significant. The same
  /// moments give the negentropy, by Edgeworth's expansion.
  static int least_gaussian_axis(const Points& whitened, double count, double& negentropy) {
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
      negentropy += 0.5 * (std::log1p(evidence) - std::log1p((z.rows + 1) / count));
      if (count * evidence > best_evidence) best_evidence = count * evidence, best = a;
    }
    return best;
  }

  std::vector<FittedComponent> components_;
  double effective_ = 0;
  Buffer distances_, widened_;
  std::vector<int> nearest_;
  Dependence dependence_;
  Thinning sample_, own_;
  MixtureSteps whole_, part_;
};

/// Gives particles or a grid a `mixture`, which lasts until the next call.
class DensityEstimate {
 public:
  /// For `MeasureTraits::doubt`, in a measure of the density's logarithm.
  static constexpr const char* doubt =
      "the particles are too few to give the density within 0.1 bit per state";

  Belief attach(Belief belief, Periods periods) {
    if (belief.form == Form::mixture) return belief;
    const int n = static_cast<int>(periods.size());
    fits_.resize(belief.episodes);
    doubts_.resize(belief.episodes);
    for (int e = 0; e < belief.episodes; ++e) {
      fits_[e] = fit_.fit(belief.points[e], periods);
      doubts_[e] = std::fmin(fit_.error() / n, 1) * bits_per_nat / 0.1;
    }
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

  /// Fills `Scene::doubts` for the latest belief.
  void note_doubts(Block doubts) const {
    if (!doubts.empty()) std::ranges::copy(doubts_, doubts.data);
  }

 private:
  MixtureFit fit_;
  std::vector<double> doubts_;
  std::vector<std::vector<FittedComponent>> fits_;
  Buffer storage_;
};

}  // namespace filterbench
