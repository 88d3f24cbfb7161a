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

/// Entry (i, j), j <= i, of a component's covariance.
auto covariance_entry(auto at, ConstBlock factors, int i, int j) {
  auto total = at.load(factors, lower(j, j));
  if (i > j) total *= at.load(factors, lower(i, j));
  for (int k = 0; k < j; ++k) {
    total += at.load(factors, lower(i, k)) * at.load(factors, lower(j, k)) * at.load(factors, lower(k, k));
  }
  return total;
}

template <Pass pass = forward>
void means(const Mixture& mixture, Periods periods, Block out) {
  const int components = mixture.components();
  for (int i = 0; i < mixture.dimension; ++i) {
    sweep<pass>(mixture.width, [&](auto at) {
      if (components == 1) return at.store(out, i, wrap(at.load(mixture.means(), i), periods[i]));
      const double rate = periods[i] == 0 ? 0 : 2 * pi / periods[i];
      NumberOf<decltype(at)> along = 0.0, across = 0.0;
      for (int c = 0; c < components; ++c) {
        const Mixture term = mixture.component(c);
        const auto log_weight = at.load(term.log_weights(), 0), mean = at.load(term.means(), i);
        if (rate == 0) {
          along += exp(log_weight) * mean;
        } else {
          const auto length =
              exp(log_weight - 0.5 * rate * rate * covariance_entry(at, term.factors(), i, i));
          const auto [sine, cosine] = sincos(rate * mean);
          along += length * cosine;
          across += length * sine;
        }
      }
      at.store(out, i, rate == 0 ? along : atan2(across, along) / rate);
    });
  }
}

/// Which entries of a covariance to compute: a row for each variance, or the packed lower triangle.
enum class Entries : bool { variances, all };

void for_each_entry(int dimension, Entries entries, auto visit) {
  for (int i = 0; i < dimension; ++i) {
    if (entries == Entries::variances) visit(i, i, i);
    for (int j = 0; entries == Entries::all && j <= i; ++j) visit(lower(i, j), i, j);
  }
}

template <Pass pass = forward>
void covariances(const Mixture& mixture, Periods periods, ConstBlock mean, Entries entries, Block out) {
  const int components = mixture.components();
  for_each_entry(mixture.dimension, entries, [&](int row, int i, int j) {
    sweep<pass>(mixture.width, [&](auto at) {
      if (components == 1) return at.store(out, row, covariance_entry(at, mixture.factors(), i, j));
      const auto mean_i = at.load(mean, i), mean_j = at.load(mean, j);
      NumberOf<decltype(at)> total = 0.0;
      for (int c = 0; c < components; ++c) {
        const Mixture term = mixture.component(c);
        const auto spread = wrap(at.load(term.means(), i) - mean_i, periods[i]) *
                            wrap(at.load(term.means(), j) - mean_j, periods[j]);
        total += exp(at.load(term.log_weights(), 0)) * (covariance_entry(at, term.factors(), i, j) + spread);
      }
      at.store(out, row, total);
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
