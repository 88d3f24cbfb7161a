// A prediction seen backward: given the next state x', this one is N(mean + gain (x' - predicted), P).
//
// It comes from the factors of the joint covariance of (x', x), so no covariance is inverted or subtracted
// from another. What inflation adds to the prediction counts as process noise.
#pragma once

#include "sigma_points.hpp"

namespace filterbench::kalman {

struct Reversal {
  Block data;
  int n;

  static constexpr int rows(int n) { return 2 * n + triangle(n) + n * n; }

  // The first two are laid out as in a mixture.
  [[nodiscard]] Block mean() const { return data.row_range(0, n); }
  [[nodiscard]] Block factors() const { return data.row_range(n, triangle(n)); }
  [[nodiscard]] Block gain() const { return data.row_range(n + triangle(n), n * n); }
  [[nodiscard]] Block predicted() const { return data.row_range(data.rows - n, n); }
};

/// Stores all but `predicted`. The covariance of (x', x) is W diag(weights) W', with `width` columns. Those
/// before the last 2n hold f(x), inflated, and x, deflated as much. The noise and the rest of x are added
/// here.
void reverse(auto n, auto at, auto width, auto& w, auto& weights, const Mixture& before, double inflation,
             const auto& noise, const Reversal& out) {
  using T = NumberOf<decltype(at)>;
  constexpr double least_share = 1e-20;  // or a direction that only round-off has made would get a huge gain
  const auto twice = product(Size<2>{}, n);
  const int first = width - twice;
  repeat(n, [&](int i) {
    T variance = 0.0;
    repeat(width, 0, first, [&](int k) { variance += square(w[width * i + k]) * weights[k]; });
    weights[first + i] = noise.pivot(at, i) + least_share * abs(variance);
    weights[first + n + i] = (1 - 1 / inflation) * at.load(before.factors(), lower(i, i));
    repeat(n, 0, i, [&](int j) {
      w[width * i + first + j] = noise.ratio(at, i, j);
      w[width * (n + i) + first + n + j] = at.load(before.factors(), lower(i, j));
    });
    w[width * i + first + i] = w[width * (n + i) + first + n + i] = 1.0;
  });
  auto joint = small<T>(triangle(twice));
  orthogonalise(twice, width, w, weights, joint);
  repeat(n, [&](int i) {
    T* row = &joint[lower(n + i, 0)];
    repeat(n, [&](int from_last) {  // these are the gains of the decorrelated x'
      const int j = n - 1 - from_last;
      repeat(n, j + 1, n, [&](int k) { row[j] -= row[k] * joint[lower(k, j)]; });
      at.store(out.gain(), n * i + j, row[j]);
    });
    row[n + i] = 0.5 * (row[n + i] + abs(row[n + i]));
    repeat(n, 0, i + 1, [&](int j) { at.store(out.factors(), lower(i, j), row[n + j]); });
    at.store(out.mean(), i, at.load(before.means(), i));
  });
}

/// The Jacobian has been multiplied by the root of the inflation.
[[gnu::noinline, gnu::flatten]] void reverse(auto n, Walk walk, const Mixture& before, const Linearised& f,
                                             double inflation, const auto& noise, const Reversal& out) {
  const double deflation = 1 / std::sqrt(inflation);
  const auto width = product(Size<3>{}, n);
  walk.over<forward>(before, n, [&](auto at, auto /*episode*/) {
    using T = NumberOf<decltype(at)>;
    auto w = zeros<T>(product(product(Size<2>{}, n), width));
    auto weights = small<T>(width);
    repeat(n, [&](int i) {
      repeat(n, [&](int j) {
        const T entry = w[width * i + j] = at.load(f.jacobian, n * i + j);
        repeat(n, 0, j, [&](int k) { w[width * i + k] += entry * at.load(before.factors(), lower(j, k)); });
      });
      repeat(n, 0, i,
             [&](int j) { w[width * (n + i) + j] = deflation * at.load(before.factors(), lower(i, j)); });
      w[width * (n + i) + i] = deflation;
      weights[i] = at.load(before.factors(), lower(i, i));
    });
    reverse(n, at, width, w, weights, before, inflation, noise, out);
  });
}

void reverse(const sigma_points::Rule& rule, Walk walk, const Mixture& before, const sigma_points::Images& f,
             double inflation, const auto& noise, const Reversal& out) {
  const Size<dynamic> n{before.dimension}, width{rule.size() + 2 * n};
  walk.over<forward>(before, n, [&](auto at, auto /*episode*/) {
    using T = NumberOf<decltype(at)>;
    auto w = zeros<T>(Size<dynamic>{2 * n * width});
    auto weights = small<T>(width);
    for (int p = 0; p < rule.size(); ++p) weights[p] = inflation * rule.weight_in_covariances(p);
    for (int i = 0; i < n; ++i) {
      rule.centre(&w[width * i], [&](int p) { return at.load(f.value(p), i) - at.load(f.value(0), i); });
      rule.centre(&w[width * (n + i)],
                  [&](int p) { return (at.load(f.point(p), i) - at.load(f.point(0), i)) * (1 / inflation); });
    }
    reverse(n, at, width, w, weights, before, inflation, noise, out);
  });
}

}  // namespace filterbench::kalman
