// Whether a cloud can be told from a Gaussian sample, by Mardia's (1970) multivariate skewness and kurtosis.
#pragma once

#include "filterbench/algebra/small.hpp"

namespace filterbench::feedback {

/// The larger of the two statistics, in their standard errors for this many independent `draws`. `z` has mean
/// 0 and unit covariance.
inline double departure_from_normal(ConstBlock z, int draws) {
  const int d = z.rows;
  const auto mean = [&](auto term) {
    return sum_columns(z.columns, [&](int c) { return term(Cursor{c}); }) / z.columns;
  };
  double skewness = 0;
  for_each_entry(d, Entries::all, [&](int /*entry*/, int i, int j) {
    for (int k = 0; k <= j; ++k) {
      const int orderings = i == k ? 1 : i == j || j == k ? 3 : 6;
      skewness +=
          orderings * square(mean([&](Cursor at) { return at.load(z, i) * at.load(z, j) * at.load(z, k); }));
    }
  });
  const double kurtosis = mean([&](Cursor at) {
    Pack length = 0.0;
    for (int i = 0; i < d; ++i) length += square(at.load(z, i));
    return square(length);
  });
  const double freedom = d * (d + 1.0) * (d + 2) / 6, usual = d * (d + 2.0);
  return std::max((draws * skewness / 6 - freedom) / std::sqrt(2 * freedom),
                  abs(kurtosis - usual) / std::sqrt(8 * usual / draws));
}

}  // namespace filterbench::feedback
