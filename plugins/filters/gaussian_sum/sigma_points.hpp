// The Kalman filter's two stages with the moments of f and h taken by quadrature, on every column of a
// mixture. The unscented, cubature and Gauss-Hermite filters differ only in their rule.
//
// Both stages factorise a weighted sum of squares directly, so no covariance is ever subtracted from another.
#pragma once

#include "filterbench/quadrature.hpp"
#include "kalman.hpp"

namespace filterbench::sigma_points {

/// Nodes for the standard normal density. Where there are angles or rotations, the first is the centre.
struct Rule {
  Quadrature nodes;
  double first_bonus = 0;  ///< added to the first node's weight in covariances

  [[nodiscard]] int size() const { return static_cast<int>(nodes.size()); }
  [[nodiscard]] double weight_in_covariances(int p) const {
    return nodes[p].weight + (p == 0 ? first_bonus : 0);
  }

  /// Fills `entries` with `value(p)` less its mean, and returns that mean.
  template <class T>
  T centre(T* entries, auto value) const {
    T mean = 0.0;
    for (int p = 0; p < size(); ++p) mean += nodes[p].weight * (entries[p] = value(p));
    for (int p = 0; p < size(); ++p) entries[p] -= mean;
    return mean;
  }
};

/// Point p of a mixture's column c is column p * columns + c of both blocks. Both stages take the values
/// as plain numbers, so angles must be unwrapped first (unwrapping.hpp).
struct Images {
  Block points, values;
  int columns;

  [[nodiscard]] Block point(int p) const { return points.column_range(p * columns, columns); }
  [[nodiscard]] Block value(int p) const { return values.column_range(p * columns, columns); }
};

/// Places the nodes along the columns of each component's lower Cholesky factor.
template <Pass pass>
void spread(const Rule& rule, const Mixture& mixture, const Images& images) {
  const Size<dynamic> n{mixture.dimension};
  sweep<pass>(images.columns, [&](auto at) {
    const auto mean = load_rows(at, mixture.means(), n);
    auto root = load_rows(at, mixture.factors(), triangle(n));
    for (int j = 0; j < n; ++j) {
      const auto pivot = root[lower(j, j)] = deviation_of(root[lower(j, j)]);
      for (int i = j + 1; i < n; ++i) root[lower(i, j)] *= pivot;
    }
    auto x = small<NumberOf<decltype(at)>>(n);
    for (int p = 0; p < rule.size(); ++p) {
      const std::vector<double>& node = rule.nodes[p].x;
      std::ranges::copy(mean, x.begin());
      for (int j = 0; j < n; ++j) {
        for (int i = j; i < n && node[j] != 0; ++i) x[i] += node[j] * root[lower(i, j)];
      }
      store_rows(at, images.point(p), n, x);
    }
  });
}

/// A covariance as W diag(weights) W': a row per variable, and a column per node and then per noise.
template <class T, class Weight>
class Deviations {
 public:
  /// The noise belongs to the first rows. `inflation` multiplies the covariance of the nodes.
  Deviations(const Rule& rule, int rows, auto at, const auto& noise, double inflation = 1)
      : rule_(rule), rows_{rows}, width_{rule.size() + rows} {
    for (int p = 0; p < rule.size(); ++p) weights_[p] = inflation * rule.weight_in_covariances(p);
    for (int i = 0; i < noise.size(); ++i) {
      weights_[rule.size() + i] = noise.pivot(at, i);
      for (int j = 0; j <= i; ++j) w_[i * width_ + rule.size() + j] = j < i ? noise.ratio(at, i, j) : 1.0;
    }
  }

  T centre(int row, auto value) { return rule_.centre(&w_[row * width_], value); }

  /// Only a negative weight can make a pivot negative, and it then becomes 0.
  auto factors() {
    auto result = small<T>(triangle(rows_));
    kalman::orthogonalise(rows_, width_, w_, weights_, result);
    for (int i = 0; i < rows_; ++i)
      result[lower(i, i)] = 0.5 * (result[lower(i, i)] + abs(result[lower(i, i)]));
    return result;
  }

 private:
  const Rule& rule_;
  Size<dynamic> rows_, width_;
  std::pmr::vector<T> w_ = zeros<T>(product(rows_, width_));
  std::pmr::vector<Weight> weights_ = zeros<Weight>(width_);
};

/// The moments of f(x) plus one term of the process noise.
template <Pass pass>
void predict(const Rule& rule, kalman::Walk walk, const Mixture& before, const Images& f, double inflation,
             const auto& noise, const Mixture& after) {
  const Size<dynamic> n{before.dimension};
  walk.over<pass>(before, n, [&](auto at, auto /*episode*/) {
    Deviations<NumberOf<decltype(at)>, decltype(noise.pivot(at, 0))> deviations(rule, n, at, noise,
                                                                                inflation);
    for (int i = 0; i < n; ++i) {
      const auto first = at.load(f.value(0), i);
      const auto shift = deviations.centre(i, [&](int p) { return at.load(f.value(p), i) - first; });
      at.store(after.means(), i, first + shift + noise.mean[i]);
    }
    store_rows(at, after.factors(), triangle(n), deviations.factors());
    at.store(after.log_weights(), 0, at.load(before.log_weights(), 0) + noise.log_weight);
  });
}

/// Conditions on the channels present, for one term of the observation noise, with the weights left
/// unnormalised. In the factors of the joint covariance of (y, x), the first columns hold the gains of the
/// decorrelated channels and the rest is the posterior's.
template <Pass pass>
void update(const Rule& rule, kalman::Walk walk, const Mixture& before, const Images& h, const Observation& y,
            Periods periods, const auto& noise, const Mixture& after) {
  const Size<dynamic> n{before.dimension};
  const auto m = static_cast<int>(y.present.size());
  walk.over<pass>(before, n, [&](auto at, auto episode) {
    using T = NumberOf<decltype(at)>;
    Deviations<T, decltype(noise.pivot(at, 0))> deviations(rule, m + n, at, noise);
    auto residuals = small<T>(Size<dynamic>{m});
    for (int c = 0; c < m; ++c) {
      const int channel = y.present[c];
      const T first = at.load(h.value(0), channel);
      const T shift = deviations.centre(c, [&](int p) { return at.load(h.value(p), channel) - first; });
      residuals[c] =
          wrap(kalman::observed<decltype(noise)>(episode, y, channel) - first - shift - noise.mean[c],
               periods[channel]);
    }
    for (int i = 0; i < n; ++i) {
      const T first = at.load(h.point(0), i);
      deviations.centre(m + i, [&](int p) { return at.load(h.point(p), i) - first; });
    }
    const auto joint = deviations.factors();
    const T surprise = mahalanobis(m, joint, residuals) + log_volume(m, joint);
    for (int i = 0; i < n; ++i) {
      T mean = at.load(before.means(), i);
      for (int c = 0; c < m; ++c) mean += joint[lower(m + i, c)] * residuals[c];
      at.store(after.means(), i, mean);
      for (int j = 0; j <= i; ++j) at.store(after.factors(), lower(i, j), joint[lower(m + i, m + j)]);
    }
    at.store(after.log_weights(), 0, at.load(before.log_weights(), 0) + noise.log_weight - 0.5 * surprise);
  });
}

}  // namespace filterbench::sigma_points
