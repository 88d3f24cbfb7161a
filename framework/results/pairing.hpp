// Differences between two cells' scores, episode by episode. Episode e has the same noise in every cell, so
// most of the spread cancels.
#pragma once

#include "plan/cell.hpp"

namespace filterbench::host {

struct Interval {
  double low, high;
};

struct Difference {
  double mean = not_a_number;
  double standard_error = not_a_number;  ///< NaN with fewer than two pairs
  /// The same with the differences on the mean's side cut off at twice the largest on the other. That can
  /// only move the mean towards 0, so it bounds the true one, and no catastrophe of the worse cell can blur
  /// it.
  Estimate clipped{not_a_number, not_a_number};
  int pairs = 0;  ///< episodes that failed in neither
  int only_first_failed = 0, only_second_failed = 0;
  double second_mean = not_a_number;  ///< over the pairs; for a root, that of the squares
  double round_off = 0;               ///< a smaller difference means nothing

  /// Half the width of Student's interval that misses the truth with probability `risk`; 0 for one pair.
  [[nodiscard]] double margin(double risk) const;
  /// That interval, with the end nearer to 0 taken from `clipped` where that is sharper.
  [[nodiscard]] Interval interval(double risk) const;
  /// 1 or -1 if the interval lies above or below 0, and otherwise 0.
  [[nodiscard]] int sign(double risk) const;
  /// Whether the mean is as small as chance would leave it, without the worse cell's own outliers.
  [[nodiscard]] bool is_within_noise(double risk) const;
  /// Whether the interval rules out a difference of a hundredth of `scale`.
  [[nodiscard]] bool is_negligible(double risk, double scale) const;
  [[nodiscard]] bool first_fails_more(double risk) const;
};

Difference scaled(Difference difference, double factor);

/// Those of `own` scores whose episodes `other` has too.
std::span<const double> shared_with(std::span<const double> own, std::span<const double> other);

/// first - second, over the episodes that both have. A lone score, of a filter that is not random on a log,
/// stands for each replicate of the other.
Difference paired(std::span<const double> first, std::span<const double> second);
/// The difference of what a measure reports, which for a root follows from that of the squares.
Difference paired(const Reported& measure, std::span<const double> first, std::span<const double> second);
/// The same for `Reported::badness`: positive where the first is worse.
Difference paired_badness(const Reported& measure, std::span<const double> first,
                          std::span<const double> second);

/// The sign test: whether `some` of these events are too many more than `others` for both to be as likely.
bool outnumber(int some, int others, double risk);

/// The t that a two-sided test at this risk must exceed.
double critical_t(double risk, double degrees_of_freedom);

}  // namespace filterbench::host
