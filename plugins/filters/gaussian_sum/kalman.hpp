// The extended Kalman filter's two stages, on every column of a mixture.
//
// They work on the factors of the covariance, which therefore stays positive semidefinite however sharp the
// observation. With one state they reduce to the usual scalar formulas.
//
// Each stage is one function that takes references. Inlined, its large frame would keep the compiler from
// dissolving the closures that lead to it, and copying those costs more than a small filter's arithmetic.
#pragma once

#include "filterbench/filter.hpp"
#include "filterbench/term.hpp"
#include "rows.hpp"
#include "walk.hpp"

namespace filterbench::kalman {

/// A map's value and Jacobian at each component's mean.
struct Linearised {
  Block value, jacobian;
};

/// The value of a channel. In a gap any finite one will do, since the noise is then all but infinite.
template <class AnyTerm>
auto observed(auto episode, const Observation& y, int channel) {
  const auto value = episode.load(y.values, channel);
  if constexpr (varies_by_column<AnyTerm>) return select(is_number(plain(value)), value, 0.0);
  return value;
}

/// Tapes of fixed size for the smallest problems, where their speed matters most.
constexpr int tape_capacity(int states, int channels = 1) {
  return states == dynamic || channels != 1 ? dynamic : 40 * states;
}

/// `total` plus the products of two arrays' entries from `first` up to `end`.
template <class T>
T add_products(T total, auto bound, int first, int end, const T* a, const T* b) {
  if constexpr (std::same_as<T, double>) {
    if (const int odd = (end - first) % Pack::lanes; end - first >= Pack::lanes) {
      const auto term = [&](int k) { return Pack::load_unaligned(a + k) * Pack::load_unaligned(b + k); };
      Pack sum = select(Pack::columns(0) < odd, term(first), 0.0);
      for (int k = first + odd; k < end; k += Pack::lanes) sum += term(k);
      return total + sum_of_lanes(sum);
    }
  }
  repeat(bound, first, end, [&](int k) { total += a[k] * b[k]; });
  return total;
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

/// The same for one episode, with the lanes along the rows.
void orthogonalise(auto n, auto width, std::pmr::vector<double>& w, const auto& weights, auto& factors) {
  thread_local Buffer storage;
  const Block all = storage.shape(n + 2, width), scales = all.row_range(n, 1),
              probe = all.row_range(n + 1, 1);
  fill(all, 0);
  for (int i = 0; i < n; ++i) std::copy_n(&w[width * i], width - n + i + 1, all.row(i));
  std::ranges::copy(weights, scales.data);
  for (int j = 0; j < n; ++j) {
    const Block part = all.column_range(0, width - n + j + 1);
    sweep(part.columns, [&](Cursor at) { at.store(probe, 0, at.load(scales, 0) * at.load(part, j)); });
    const double inverse = inverse_or_zero(factors[lower(j, j)] = rows::dot(part, j, n + 1));
    rows::reflect_later_rows(part.row_range(0, n), j, probe, inverse,
                             [&](int i, double overlap) { factors[lower(i, j)] = overlap * inverse; });
  }
}

/// Turns the factors of P into those of F P F' + Q, where `f(n * i + j)` is an entry of F.
void propagate(auto n, auto at, auto f, const auto& noise, auto& factors) {
  using T = std::remove_cvref_t<decltype(factors[0])>;
  const auto twice = product(Size<2>{}, n);
  auto w = small<T>(product(n, twice));  // [F L, L_Q]
  auto weights = small<T>(twice);
  repeat(n, [&](int i) {
    repeat(n, [&](int j) {
      const T entry = w[twice * i + j] = f(n * i + j);
      w[twice * i + n + j] = j < i ? noise.ratio(at, i, j) : 1.0;
      if constexpr (std::same_as<T, double>) {
        if (entry == 0) return;  // large Jacobians are mostly sparse
      }
      repeat(n, 0, j, [&](int k) { w[twice * i + k] += entry * factors[lower(j, k)]; });
    });
    weights[i] = factors[lower(i, i)];
    weights[n + i] = noise.pivot(at, i);
  });
  orthogonalise(n, twice, w, weights, factors);
}

/// mu' = f(mu) and P' = F P F' + Q, for one term of the process noise.
template <Pass pass>
[[gnu::noinline, gnu::flatten]] void predict(auto n, Walk walk, const Mixture& before, const Linearised& f,
                                             const auto& noise, const Mixture& after) {
  walk.over<pass, tape_capacity(n.fixed)>(before, n, [&](auto at, auto /*episode*/) {
    auto factors = load_rows(at, before.factors(), triangle(n));
    propagate(n, at, [&](int entry) { return at.load(f.jacobian, entry); }, noise, factors);
    repeat(n, [&](int i) { at.store(after.means(), i, at.load(f.value, i) + noise.mean[i]); });
    store_rows(at, after.factors(), triangle(n), factors);
    at.store(after.log_weights(), 0, at.load(before.log_weights(), 0) + noise.log_weight);
  });
}

/// Calls `visit(by_row, by_column)` with each entry's place in a lower triangle that is packed either way.
void for_each_place(auto n, auto visit) {
  repeat(n, [&](int j) { repeat(n, j, n, [&](int i) { visit(lower(i, j), n * j - triangle(j) + i); }); });
}

/// Conditions on one channel with Jacobian row `h` (Bierman 1977). The factors are packed by column. Adds the
/// correction to `shift`, and returns the log density of the residual.
template <class T>
T condition(auto n, const T* h, const T& residual, auto noise, auto& factors, auto& shift) {
  auto gain = small<T>(n);  // P h' so far
  T variance = noise, inverse = 1.0 / noise;
  int reach = n;  // the rest of h is zero, which leaves the later columns as they are
  if constexpr (std::same_as<T, double>) {
    while (reach > 1 && h[reach - 1] == 0) gain[--reach] = 0;
  }
  repeat(n, n - reach, n, [&](int from_last) {
    const int j = n - 1 - from_last;
    T* column = &factors[n * j - triangle(j)];
    const T slope = add_products(h[j], n, j + 1, reach, h, column), own = gain[j] = column[j] * slope;
    if (from_last > 0) {
      const T step = slope * inverse;
      repeat(n, j + 1, n, [&](int i) {
        const T old = column[i];
        column[i] -= step * gain[i];
        gain[i] += old * own;
      });
    }
    column[j] *= variance;
    variance += slope * own;
    inverse = 1.0 / variance;
    column[j] *= inverse;
  });
  const T scaled = residual * inverse;
  repeat(n, [&](int i) { shift[i] += gain[i] * scaled; });
  return -0.5 * (residual * scaled + log(variance) + log_two_pi);
}

/// The paper's innovation step for one term of the observation noise, with the weights left unnormalised. The
/// `m` channels present are decorrelated and taken one by one, which gives the same result as taking them
/// together.
template <Pass pass>
[[gnu::noinline, gnu::flatten]] void update(auto n, auto m, Walk walk, const Mixture& before,
                                            const Linearised& h, const Observation& y, Periods periods,
                                            const auto& noise, const Mixture& after) {
  walk.over<pass, tape_capacity(n.fixed, m.fixed)>(before, n, [&](auto at, auto episode) {
    using T = NumberOf<decltype(at)>;
    auto factors = small<T>(triangle(n));
    for_each_place(n, [&](int row, int place) { factors[place] = at.load(before.factors(), row); });
    auto log_weight = at.load(before.log_weights(), 0) + noise.log_weight;
    auto shift = zeros<T>(n);
    auto residuals = small<T>(m);
    auto rows = small<T>(product(m, n));
    repeat(m, [&](int c) {
      const int channel = y.present[c];
      residuals[c] =
          wrap(observed<decltype(noise)>(episode, y, channel) - at.load(h.value, channel) - noise.mean[c],
               periods[channel]);
      repeat(n, [&](int i) { rows[n * c + i] = at.load(h.jacobian, n * channel + i); });
      repeat(m, 0, c, [&](int earlier) {
        if (!noise.has_ratio(c, earlier)) return;
        const auto correlation = noise.ratio(at, c, earlier);
        residuals[c] -= correlation * residuals[earlier];
        repeat(n, [&](int i) { rows[n * c + i] -= correlation * rows[n * earlier + i]; });
      });
      T unexplained = residuals[c];
      if (c > 0) repeat(n, [&](int i) { unexplained -= rows[n * c + i] * shift[i]; });
      log_weight += condition(n, &rows[n * c], unexplained, noise.pivot(at, c), factors, shift);
    });
    repeat(n, [&](int i) { at.store(after.means(), i, at.load(before.means(), i) + shift[i]); });
    for_each_place(n, [&](int row, int place) { at.store(after.factors(), row, factors[place]); });
    at.store(after.log_weights(), 0, log_weight);
  });
}

}  // namespace filterbench::kalman
