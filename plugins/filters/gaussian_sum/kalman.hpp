// The extended Kalman filter's two stages, on every column of a mixture.
//
// They work on the factors of the covariance, which therefore stays positive semidefinite however sharp the
// observation. With one state they reduce to the usual scalar formulas.
#pragma once

#include "filterbench/filter.hpp"
#include "filterbench/noise.hpp"

namespace filterbench::kalman {

/// A map's value and Jacobian at each component's mean.
struct Linearised {
  Block value, jacobian;
};

/// Tapes of fixed size for the smallest problems, where their speed matters most.
constexpr int tape_capacity(int states, int channels = 1) {
  return states == dynamic || channels != 1 ? dynamic : 40 * states;
}

/// The factors of W diag(weights) W', by weighted Gram-Schmidt (Thornton and Bierman 1977). Row i of W has
/// `width` entries, of which the last n - 1 - i are zero.
void orthogonalise(auto n, auto width, auto& w, const auto& weights, auto& factors) {
  const auto dot = [&](int i, int j) {
    auto total = w[width * i] * weights[0] * w[width * j];
    repeat(width, 1, width - n + j + 1,
           [&](int k) { total += w[width * i + k] * weights[k] * w[width * j + k]; });
    return total;
  };
  repeat(n, [&](int j) {
    factors[lower(j, j)] = dot(j, j);
    const auto inverse = inverse_or_zero(factors[lower(j, j)]);
    repeat(n, j + 1, n, [&](int i) {
      const auto ratio = factors[lower(i, j)] = dot(i, j) * inverse;
      repeat(width, 0, width - n + j + 1, [&](int k) { w[width * i + k] -= ratio * w[width * j + k]; });
    });
  });
}

/// Turns the factors of P into those of F P F' + Q, where `f(n * i + j)` is an entry of F.
void propagate(auto n, auto f, const Term& noise, auto& factors) {
  using T = std::remove_cvref_t<decltype(factors[0])>;
  const auto twice = product(Size<2>{}, n);
  auto w = small<T>(product(n, twice));  // [F L, L_Q]
  auto weights = small<T>(twice);
  repeat(n, [&](int i) {
    repeat(n, [&](int j) {
      w[twice * i + j] = f(n * i + j);
      repeat(n, 0, j, [&](int k) { w[twice * i + k] += w[twice * i + j] * factors[lower(j, k)]; });
      w[twice * i + n + j] = j < i ? noise.factors[lower(i, j)] : 1.0;
    });
    weights[i] = factors[lower(i, i)];
    weights[n + i] = noise.factors[lower(i, i)];
  });
  orthogonalise(n, twice, w, weights, factors);
}

/// mu' = f(mu) and P' = F P F' + Q, for one term of the process noise.
template <Pass pass>
void predict(auto n, const Mixture& before, const Linearised& f, const Term& noise, const Mixture& after) {
  sweep<pass, tape_capacity(n.fixed)>(before.data.columns, [&](auto at) {
    auto factors = load_rows(at, before.factors(), triangle(n));
    propagate(n, [&](int entry) { return at.load(f.jacobian, entry); }, noise, factors);
    repeat(n, [&](int i) { at.store(after.means(), i, at.load(f.value, i) + noise.mean[i]); });
    store_rows(at, after.factors(), triangle(n), factors);
    at.store(after.log_weights(), 0, at.load(before.log_weights(), 0) + noise.log_weight);
  });
}

/// Conditions on one channel with Jacobian row `h` (Bierman 1977). Adds the correction to `shift`, and
/// returns the log density of the residual.
template <class T>
T condition(auto n, const T* h, const T& residual, double noise, auto& factors, auto& shift) {
  auto gain = small<T>(n);  // P h' so far
  T variance = noise, inverse = 1 / noise;
  repeat(n, [&](int from_last) {
    const int j = n - 1 - from_last;
    T slope = h[j];
    repeat(n, j + 1, n, [&](int i) { slope += h[i] * factors[lower(i, j)]; });
    gain[j] = factors[lower(j, j)] * slope;
    repeat(n, j + 1, n, [&](int i) {
      const T old = factors[lower(i, j)];
      factors[lower(i, j)] -= slope * inverse * gain[i];
      gain[i] += old * gain[j];
    });
    factors[lower(j, j)] *= variance;
    variance += slope * gain[j];
    inverse = 1.0 / variance;
    factors[lower(j, j)] *= inverse;
  });
  const T scaled = residual * inverse;
  repeat(n, [&](int i) { shift[i] += gain[i] * scaled; });
  return -0.5 * (residual * scaled + log(variance) + log_two_pi);
}

/// The paper's innovation step for one term of the observation noise, with the weights left unnormalised. The
/// `m` channels present are decorrelated and taken one by one, which gives the same result as taking them
/// together.
template <Pass pass>
void update(auto n, auto m, const Mixture& before, const Linearised& h, const Observation& y, Periods periods,
            const Term& noise, const Mixture& after) {
  sweep<pass, tape_capacity(n.fixed, m.fixed)>(before.components(), before.width, [&](auto at, auto episode) {
    using T = NumberOf<decltype(at)>;
    auto factors = load_rows(at, before.factors(), triangle(n));
    auto log_weight = at.load(before.log_weights(), 0) + noise.log_weight;
    auto shift = zeros<T>(n);
    auto residuals = small<T>(m);
    auto rows = small<T>(product(m, n));
    repeat(m, [&](int c) {
      const int channel = y.present[c];
      residuals[c] =
          wrap(episode.load(y.values, channel) - at.load(h.value, channel) - noise.mean[c], periods[channel]);
      repeat(n, [&](int i) { rows[n * c + i] = at.load(h.jacobian, n * channel + i); });
      repeat(m, 0, c, [&](int earlier) {
        const double correlation = noise.factors[lower(c, earlier)];
        if (correlation == 0) return;
        residuals[c] -= correlation * residuals[earlier];
        repeat(n, [&](int i) { rows[n * c + i] -= correlation * rows[n * earlier + i]; });
      });
      T unexplained = residuals[c];
      if (c > 0) repeat(n, [&](int i) { unexplained -= rows[n * c + i] * shift[i]; });
      log_weight += condition(n, &rows[n * c], unexplained, noise.factors[lower(c, c)], factors, shift);
    });
    repeat(n, [&](int i) { at.store(after.means(), i, at.load(before.means(), i) + shift[i]); });
    store_rows(at, after.factors(), triangle(n), factors);
    at.store(after.log_weights(), 0, log_weight);
  });
}

}  // namespace filterbench::kalman
