// The mean and covariance of any belief. An angle's mean is the direction of its first circular moment, and
// its deviations are wrapped.
#pragma once

#include "filterbench/belief.hpp"

namespace filterbench {

inline double mean_of(const Points& points, int coordinate, double period) {
  const auto weight = [&](int column) { return Cursor{column}.load(points.weights, 0); };
  const auto x = [&](int column) { return Cursor{column}.load(points.x, coordinate); };
  const int count = points.x.columns;
  if (period == 0) return sum_columns(count, [&](int c) { return weight(c) * x(c); });
  const double rate = 2 * pi / period;
  Pack across = 0.0;
  const double along = sum_columns(count, [&](int c) {
    const auto [sine, cosine] = sincos(rate * x(c));
    across += select(Pack::columns(c) < count, weight(c) * sine, 0.0);
    return weight(c) * cosine;
  });
  return std::atan2(sum_of_lanes(across), along) / rate;
}

/// The covariance of coordinates i and j about `mean(i)` and `mean(j)`.
double covariance_of(const Points& points, int i, int j, auto mean, Periods periods) {
  const double mean_i = mean(i), mean_j = mean(j);
  return sum_columns(points.x.columns, [&](int column) {
    const Cursor at{column};
    return at.load(points.weights, 0) * wrap(at.load(points.x, i) - mean_i, periods[i]) *
           wrap(at.load(points.x, j) - mean_j, periods[j]);
  });
}

/// Entry (i, j), j <= i, of the covariance whose packed factors are `factor(0)`, `factor(1)`, ...
auto entry_of(auto n, auto factor, int i, int j) {
  auto total = i == j ? factor(lower(j, j)) : factor(lower(j, j)) * factor(lower(i, j));
  repeat(n, 0, j, [&](int k) { total += factor(lower(i, k)) * factor(lower(j, k)) * factor(lower(k, k)); });
  return total;
}

auto covariance_entry(auto at, ConstBlock factors, int i, int j) {
  return entry_of(Size<dynamic>{}, [&](int k) { return at.load(factors, k); }, i, j);
}

template <Pass pass>
void circular_mean(const Mixture& mixture, int i, Period period, Block out) {
  const double rate = 2 * pi / period;
  sweep<pass>(mixture.width, [&](auto at) {
    NumberOf<decltype(at)> along = 0.0, across = 0.0;
    for (int c = 0; c < mixture.components(); ++c) {
      const Mixture term = mixture.component(c);
      const auto length = exp(at.load(term.log_weights(), 0) -
                              0.5 * rate * rate * covariance_entry(at, term.factors(), i, i));
      const auto [sine, cosine] = sincos(rate * at.load(term.means(), i));
      along += length * cosine;
      across += length * sine;
    }
    at.store(out, i, atan2(across, along) / rate);
  });
}

template <Pass pass = forward>
void means(const Mixture& mixture, Periods periods, Block out) {
  const int components = mixture.components();
  for (int i = 0; i < mixture.dimension; ++i) {
    if (components == 1) {
      sweep<pass, 4>(mixture.width,
                     [&](auto at) { at.store(out, i, wrap(at.load(mixture.means(), i), periods[i])); });
    } else if (periods[i] != 0) {
      circular_mean<pass>(mixture, i, periods[i], out);
    } else {
      if constexpr (pass == forward) fill(out.row_range(i, 1), 0);
      sweep<pass, 4>(components, mixture.width, [&](auto at, auto episode) {
        episode.add(out, i, exp(at.load(mixture.log_weights(), 0)) * at.load(mixture.means(), i));
      });
    }
  }
}

template <Pass pass = forward>
void covariances(const Mixture& mixture, Periods periods, ConstBlock mean, Entries entries, Block out) {
  if constexpr (pass == forward) fill(out, 0);
  with_size<2>(mixture.dimension, [&](auto n) {
    sweep<pass, n.fixed == dynamic ? dynamic : 20 * n.fixed>(
        mixture.components(), mixture.width, [&](auto at, auto episode) {
          const auto weight = exp(at.load(mixture.log_weights(), 0));
          const auto factors = load_rows(at, mixture.factors(), triangle(n));
          auto gap = load_rows(at, mixture.means(), n);
          repeat(n, [&](int i) {
            gap[i] = wrap(gap[i] - episode.load(mean, i), periods[i]);
            repeat(n, n.fixed == dynamic && entries == Entries::variances ? i : 0, i + 1, [&](int j) {
              const auto share =
                  weight * (entry_of(n, [&](int k) { return factors[k]; }, i, j) + gap[i] * gap[j]);
              if (entries == Entries::all || i == j)
                episode.add(out, entries == Entries::all ? lower(i, j) : i, share);
            });
          });
        });
  });
}

/// `out` gets a row per state and a column per episode.
inline void means(const Belief& belief, Periods periods, Block out) {
  if (belief.form == Form::mixture) return means(belief.mixture, periods, out);
  for (int e = 0; e < belief.episodes; ++e) {
    for (int i = 0; i < out.rows; ++i) out(i, e) = mean_of(belief.points[e], i, periods[i]);
  }
}

inline void covariances(const Belief& belief, Periods periods, ConstBlock mean, Entries entries, Block out) {
  if (belief.form == Form::mixture) return covariances(belief.mixture, periods, mean, entries, out);
  for (int e = 0; e < belief.episodes; ++e) {
    for_each_entry(mean.rows, entries, [&](int row, int i, int j) {
      out(row, e) = covariance_of(belief.points[e], i, j, [&](int k) { return mean(k, e); }, periods);
    });
  }
}

}  // namespace filterbench
