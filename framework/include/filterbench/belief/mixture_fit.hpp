// A density for weighted points: a Gaussian mixture, grown by splitting.
//
// A component whose points look Gaussian is kept. Any other is cut in two, refined by expectation
// maximisation, and kept split if the Hannan-Quinn information criterion improves. The cost is linear in the
// number of points, and the result does not depend on the units of the state. A large cloud's shape is found
// on a sample, and then fitted to all of it.
#pragma once

#include <utility>
#include <vector>

#include "filterbench/belief/moments.hpp"
#include "filterbench/belief/thinning.hpp"

namespace filterbench {

class MixtureFit {
 public:
  static constexpr int most_components = 16;

  struct Component {
    double weight = 1;
    double effective_points = 0;
    std::vector<double> mean{}, factors{};
  };

  const std::vector<Component>& fit(const Points& points, Periods periods) {
    periods_ = periods;
    const bool is_large = points.x.columns > most_points;
    const Points sample = is_large ? sample_.apply(points, most_points) : points;
    x_ = sample.x;
    components_.resize(1);
    memberships_.assign(sample.weights);
    shares_.assign(sample.weights);
    start_from_shares(components_);
    for (int c = 0; c < std::ssize(components_) && components_.size() < most_components;) {
      if (!try_split(c, {sample.x, memberships_.block().row_range(c, 1)})) {
        ++c;
        continue;
      }
      x_ = sample.x;
      share_out(components_, sample.weights);
      std::swap(shares_, memberships_);
    }
    std::vector<Component> refined = components_;
    x_ = sample.x;
    if (refined.size() > 2 && std::isfinite(refine(refined, sample.weights))) components_ = refined;
    x_ = points.x;
    if (is_large && std::isfinite(share_out(components_, points.weights))) estimate(components_);
    return components_;
  }

 private:
  static constexpr int most_iterations = 25, most_points = 8192, most_points_per_split = 4096;

  [[nodiscard]] int dimension() const { return static_cast<int>(periods_.size()); }
  [[nodiscard]] double total(ConstBlock row) const {
    return sum_columns(x_.columns, [&](int c) { return Cursor{c}.load(row, 0); });
  }

  /// The least gain in mean log density that is worth another component.
  [[nodiscard]] double penalty(double count) const {
    return Mixture::rows(dimension()) * std::log(std::log(count)) / count;
  }

  /// Tries to replace component `c`, which has its part of each point's weight in `members`, by two.
  bool try_split(int c, const Points& members) {
    const double plenty = effective_count(members.weights);
    if (!(plenty >= 2 * enough_points())) return false;
    const Points own = own_.apply(members, std::min<double>(2 * plenty, most_points_per_split));
    x_ = own.x;
    std::vector<Component> whole{components_[c]}, halves(2);
    shares_.assign(own.weights);
    estimate(whole);
    const double count = whole[0].effective_points;
    const Block z = whiten(whole[0]);
    const int axis = least_gaussian_axis({z, own.weights}, count);
    if (axis < 0) return false;

    const double before = share_out(whole, own.weights);
    const Block shares = shares_.shape(2, x_.columns);
    sweep(x_.columns, [&](Cursor at) {
      at.store(shares, 0, select(at.load(z, axis) < 0.0, at.load(own.weights, 0), 0.0));
      at.store(shares, 1, at.load(own.weights, 0) - at.load(shares, 0));
    });
    start_from_shares(halves);
    if (!(refine(halves, own.weights) > before + penalty(count))) return false;
    for (Component& half : halves) half.weight *= components_[c].weight;
    components_[c] = halves[0];
    components_.push_back(halves[1]);
    return true;
  }

  /// The axis with the most significant skewness, kurtosis or curvature; -1 if none is significant.
  [[nodiscard]] int least_gaussian_axis(const Points& whitened, double count) const {
    const ConstBlock z = whitened.x;
    int best = -1;
    double best_evidence = 3 + 2.0 * dimension();  // chi-squared with dimension + 1 degrees of freedom
    for (int a = 0; a < dimension(); ++a) {
      const auto moment = [&](auto factor) {
        return sum_columns(x_.columns, [&](int c) {
          return Cursor{c}.load(whitened.weights, 0) * square(Cursor{c}.load(z, a)) * factor(Cursor{c});
        });
      };
      // On a log scale, because two modes can lower the kurtosis only a little.
      double evidence =
          square(3 * std::log(moment([&](Cursor at) { return square(at.load(z, a)); }) / 3)) / 24;
      for (int b = 0; b < dimension(); ++b) {
        evidence += square(moment([&](Cursor at) { return at.load(z, b); })) / (a == b ? 6 : 2);
      }
      if (count * evidence > best_evidence) best_evidence = count * evidence, best = a;
    }
    return best;
  }

  /// Expectation maximisation. Returns the mean log density, or NaN if a component collapsed.
  double refine(std::vector<Component>& components, ConstBlock weights) {
    const double settled = std::max(3e-4, 0.02 * penalty(effective_count(weights)));
    double score = share_out(components, weights);
    for (int iteration = 0; iteration < most_iterations; ++iteration) {
      estimate(components);
      const double previous = std::exchange(score, share_out(components, weights));
      if (!(score > previous + settled)) break;
    }
    return score;
  }

  /// The points in a component's standard coordinates.
  Block whiten(const Component& component) {
    const Block z = whitened_.shape(dimension(), x_.columns);
    for_each_standardised(component, [&](Cursor at, auto n, const auto& gap) { store_rows(at, z, n, gap); });
    return z;
  }

  void for_each_standardised(const Component& component, auto visit) const {
    with_size<2>(dimension(), [&](auto n) {
      auto scales = small<double>(n);
      auto gap = small<Pack>(n);
      repeat(n, [&](int i) { scales[i] = 1 / std::sqrt(component.factors[lower(i, i)]); });
      sweep(x_.columns, [&](Cursor at) {
        repeat(n, [&](int i) { gap[i] = wrap(at.load(x_, i) - component.mean[i], periods_[i]); });
        decorrelate(n, component.factors, gap);
        repeat(n, [&](int i) { gap[i] *= scales[i]; });
        visit(at, n, gap);
      });
    });
  }

  /// Divides each point's weight among the components, into `shares_`. Returns the mean log density.
  double share_out(const std::vector<Component>& components, ConstBlock weights) {
    const Block shares = shares_.shape(static_cast<int>(components.size()), x_.columns);
    for (int c = 0; c < shares.rows; ++c) {
      const double peak =
          std::log(components[c].weight) - 0.5 * log_volume(dimension(), components[c].factors);
      for_each_standardised(components[c], [&](Cursor at, auto n, const auto& z) {
        Pack value = peak;
        repeat(n, [&](int i) { value -= 0.5 * square(z[i]); });
        at.store(shares, c, value);
      });
    }
    return sum_columns(x_.columns, [&](int column) {
      const Cursor at{column};
      Pack top = at.load(shares, 0), sum = 0.0;
      for (int c = 1; c < shares.rows; ++c) top = max(top, at.load(shares, c));
      for (int c = 0; c < shares.rows; ++c) {
        at.store(shares, c, exp(at.load(shares, c) - top));
        sum += at.load(shares, c);
      }
      const Pack scale = at.load(weights, 0) / sum;
      for (int c = 0; c < shares.rows; ++c) at.store(shares, c, at.load(shares, c) * scale);
      return at.load(weights, 0) * (top + log(sum));
    });
  }

  void start_from_shares(std::vector<Component>& components) {
    for (int c = 0; c < std::ssize(components); ++c) {
      const Points points{x_, shares_.block().row_range(c, 1)};
      components[c].mean.resize(dimension());
      const double weight = total(points.weights);
      for (int i = 0; i < dimension(); ++i)
        components[c].mean[i] = mean_of(points, i, periods_[i]) / (periods_[i] == 0 ? weight : 1);
    }
    estimate(components);
  }

  [[nodiscard]] double enough_points() const { return 2.0 * dimension() + 4; }

  /// In one pass, about the old mean. Leaves a covariance in place of the factors.
  void take_moments(auto n, ConstBlock weights, Component& component) const {
    Pack squares = 0.0;
    auto gap = small<Pack>(n), first = zeros<Pack>(n);
    auto second = zeros<Pack>(triangle(n));
    component.weight = sum_columns(x_.columns, [&](int column) {
      const Mask real = Pack::columns(column) < x_.columns;
      const Pack weight = select(real, Cursor{column}.load(weights, 0), 0.0);
      squares += square(weight);
      repeat(n, [&](int i) {
        gap[i] = select(real, wrap(Cursor{column}.load(x_, i) - component.mean[i], periods_[i]), 0.0);
        const Pack weighted = weight * gap[i];
        first[i] += weighted;
        repeat(n, 0, i + 1, [&](int j) { second[lower(i, j)] += weighted * gap[j]; });
      });
      return weight;
    });
    component.effective_points = square(component.weight) / sum_of_lanes(squares);
    component.factors.resize(triangle(n));
    auto shift = small<double>(n);
    repeat(n, [&](int i) {
      component.mean[i] += shift[i] = sum_of_lanes(first[i]) / component.weight;
      repeat(n, 0, i + 1, [&](int j) {
        component.factors[lower(i, j)] =
            sum_of_lanes(second[lower(i, j)]) / component.weight - shift[i] * shift[j];
      });
    });
  }

  /// Each component's moments under `shares_`. One with few points borrows the average covariance.
  void estimate(std::vector<Component>& components) {
    pooled_.assign(triangle(dimension()), 0);
    for (int c = 0; c < std::ssize(components); ++c) {
      Component& component = components[c];
      with_size<2>(dimension(), [&](auto n) { take_moments(n, shares_.block().row_range(c, 1), component); });
      for (std::size_t k = 0; k < pooled_.size(); ++k) pooled_[k] += component.weight * component.factors[k];
    }
    for (Component& component : components) {
      const double borrowed = std::max(0.0, 1 - component.effective_points / enough_points());
      for (std::size_t k = 0; k < pooled_.size(); ++k)
        component.factors[k] = std::lerp(component.factors[k], pooled_[k], borrowed);
      factorise(dimension(), component.factors);
      // Copies of one particle would otherwise pass for a spike of density.
      for (int i = 0; i < dimension(); ++i) {
        if (component.factors[lower(i, i)] < 1e-24 * square(component.mean[i]))
          component.factors[lower(i, i)] = 0;
      }
    }
  }

  ConstBlock x_;
  Periods periods_;
  std::vector<Component> components_;
  std::vector<double> pooled_;
  Thinning sample_, own_;
  Buffer shares_, memberships_, whitened_;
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
  std::vector<std::vector<MixtureFit::Component>> fits_;
  Buffer storage_;
};

}  // namespace filterbench
