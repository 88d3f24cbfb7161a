// A density for weighted points: a Gaussian mixture, grown by splitting.
//
// A component whose points look Gaussian is kept. Any other is cut in two, refined by expectation
// maximisation, and kept split if the Hannan-Quinn information criterion improves. The cost is linear in the
// number of points, and the result does not depend on the units of the state.
#pragma once

#include <utility>
#include <vector>

#include "filterbench/belief/moments.hpp"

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
    x_ = points.x;
    periods_ = periods;
    components_.resize(1);
    shares_.assign(points.weights);
    start_from_shares(components_);
    for (std::size_t c = 0; c < components_.size() && components_.size() < most_components;) {
      if (components_.size() > 1) share_out(components_, points.weights);
      own_.assign(shares_.block().row_range(static_cast<int>(c), 1));
      if (!try_split(c)) ++c;
    }
    if (components_.size() > 2) {
      std::vector<Component> refined = components_;
      if (std::isfinite(refine(refined, points.weights))) components_ = refined;
    }
    return components_;
  }

 private:
  static constexpr int most_iterations = 25;
  static constexpr double settled_nats = 3e-4;

  [[nodiscard]] int dimension() const { return x_.rows; }
  [[nodiscard]] double total(ConstBlock row) const {
    return sum_columns(x_.columns, [&](int c) { return Cursor{c}.load(row, 0); });
  }

  /// Tries to replace component `c`, whose part of each point's weight is in `own_`, by two.
  bool try_split(std::size_t c) {
    const Block own = own_.block();
    const double scale = 1 / total(own);
    sweep(x_.columns, [&](Cursor at) { at.store(own, 0, at.load(own, 0) * scale); });
    std::vector<Component> whole{components_[c]}, halves(2);
    shares_.assign(own);
    estimate(whole);
    const double count = whole[0].effective_points;
    const double penalty = Mixture::rows(dimension()) * std::log(std::log(count)) / count;
    const Block z = whiten(whole[0]);
    const int axis = least_gaussian_axis(z, count);
    if (axis < 0 || count < 2 * enough_points()) return false;

    const double before = share_out(whole, own);
    const Block shares = shares_.shape(2, x_.columns);
    sweep(x_.columns, [&](Cursor at) {
      at.store(shares, 0, select(at.load(z, axis) < 0.0, at.load(own, 0), 0.0));
      at.store(shares, 1, at.load(own, 0) - at.load(shares, 0));
    });
    start_from_shares(halves);
    if (!(refine(halves, own) > before + penalty)) return false;
    for (Component& half : halves) half.weight *= components_[c].weight;
    components_[c] = halves[0];
    components_.push_back(halves[1]);
    return true;
  }

  /// The axis with the most significant skewness, kurtosis or curvature; -1 if none is significant.
  [[nodiscard]] int least_gaussian_axis(ConstBlock z, double count) const {
    int best = -1;
    double best_evidence = 3 + 2.0 * dimension();  // chi-squared with dimension + 1 degrees of freedom
    for (int a = 0; a < dimension(); ++a) {
      const auto moment = [&](auto factor) {
        return sum_columns(x_.columns, [&](int c) {
          return Cursor{c}.load(own_.block(), 0) * square(Cursor{c}.load(z, a)) * factor(Cursor{c});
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
    double score = share_out(components, weights);
    for (int iteration = 0; iteration < most_iterations; ++iteration) {
      estimate(components);
      const double previous = std::exchange(score, share_out(components, weights));
      if (!(score > previous + settled_nats)) break;
    }
    return score;
  }

  /// The points in a component's standard coordinates.
  Block whiten(const Component& component) {
    const Block z = whitened_.shape(dimension(), x_.columns);
    for (int i = 0; i < dimension(); ++i) {
      const double scale = 1 / std::sqrt(component.factors[lower(i, i)]);
      sweep(x_.columns, [&](Cursor at) {
        at.store(z, i, wrap(at.load(x_, i) - component.mean[i], periods_[i]) * scale);
      });
      for (int j = 0; j < i; ++j) {
        const double slope =
            component.factors[lower(i, j)] * std::sqrt(component.factors[lower(j, j)]) * scale;
        sweep(x_.columns, [&](Cursor at) { at.add(z, i, -slope * at.load(z, j)); });
      }
    }
    return z;
  }

  /// Divides each point's weight among the components, into `shares_`. Returns the mean log density.
  double share_out(const std::vector<Component>& components, ConstBlock weights) {
    const Block shares = shares_.shape(static_cast<int>(components.size()), x_.columns);
    for (int c = 0; c < shares.rows; ++c) {
      const ConstBlock z = whiten(components[c]);
      const double peak =
          std::log(components[c].weight) - 0.5 * log_volume(dimension(), components[c].factors);
      sweep(x_.columns, [&](Cursor at) {
        Pack value = peak;
        for (int i = 0; i < z.rows; ++i) value -= 0.5 * square(at.load(z, i));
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
      components[c].mean.assign(dimension(), 0);
      for (int i = 0; i < dimension(); ++i) {
        if (periods_[i] != 0) components[c].mean[i] = mean_of(points, i, periods_[i]);
      }
    }
    estimate(components);
  }

  [[nodiscard]] double enough_points() const { return 2.0 * dimension() + 4; }

  /// Each component's moments under `shares_`. One with few points borrows the average covariance.
  void estimate(std::vector<Component>& components) {
    pooled_.assign(triangle(dimension()), 0);
    for (int c = 0; c < std::ssize(components); ++c) {
      Component& component = components[c];
      const Points points{x_, shares_.block().row_range(c, 1)};
      const auto weighted = [&](auto value) {
        return sum_columns(x_.columns,
                           [&](int at) { return Cursor{at}.load(points.weights, 0) * value(Cursor{at}); });
      };
      component.weight = total(points.weights);
      component.effective_points =
          square(component.weight) / weighted([&](Cursor at) { return at.load(points.weights, 0); });
      for (int i = 0; i < dimension(); ++i) {
        const double old = component.mean[i];
        component.mean[i] +=
            weighted([&](Cursor at) { return wrap(at.load(x_, i) - old, periods_[i]); }) / component.weight;
      }
      component.factors.resize(pooled_.size());
      for_each_entry(dimension(), Entries::all, [&](int entry, int i, int j) {
        const double moment = covariance_of(points, i, j, [&](int k) { return component.mean[k]; }, periods_);
        component.factors[entry] = moment / component.weight;
        pooled_[entry] += moment;
      });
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
  Buffer shares_, own_, whitened_;
};

/// Gives particles or a grid a `mixture`, which lasts until the next call.
class DensityEstimate {
 public:
  Belief attach(Belief belief, Periods periods) {
    if (belief.form == Form::mixture) return belief;
    const int n = static_cast<int>(periods.size());
    const Mixture all = Mixture::in(storage_, n, MixtureFit::most_components, padded(belief.episodes));
    fill(all.data, 1);
    fill(all.log_weights(), -infinity);
    int used = 1;
    for (int e = 0; e < belief.episodes; ++e) {
      const auto& components = fit_.fit(belief.points[e], periods);
      used = std::max(used, static_cast<int>(components.size()));
      for (int c = 0; c < std::ssize(components); ++c) {
        const Mixture slot = all.component(c);
        slot.log_weights()(0, e) = std::log(components[c].weight);
        for (int i = 0; i < n; ++i) slot.means()(i, e) = components[c].mean[i];
        for (int i = 0; i < triangle(n); ++i) slot.factors()(i, e) = components[c].factors[i];
      }
    }
    belief.mixture = all.range(0, used);
    return belief;
  }

 private:
  MixtureFit fit_;
  Buffer storage_;
};

}  // namespace filterbench
