// Differences between two cells' scores, episode by episode. Episode e has the same noise in every cell, so
// most of the spread cancels.
#pragma once

#include "study/cell.hpp"

namespace filterbench::host {

struct Difference {
  double mean = not_a_number;
  double standard_error = not_a_number;  ///< NaN with fewer than two pairs
  int pairs = 0;                         ///< episodes that failed in neither
  int only_first_failed = 0, only_second_failed = 0;
  double round_off = 0;  ///< a smaller difference means nothing

  /// Half the width of Student's interval that misses the truth with probability `risk`; 0 for one pair.
  [[nodiscard]] double margin(double risk) const;
  /// 1 or -1 if that interval lies above or below 0, and otherwise 0.
  [[nodiscard]] int sign(double risk) const;
  /// By the sign test on the episodes that failed in just one of them.
  [[nodiscard]] bool first_fails_more(double risk) const;
};

/// first - second, over the episodes that both have.
Difference paired(std::span<const double> first, std::span<const double> second);

/// The same for `Reported::badness`: positive where the first is worse.
Difference paired_badness(const Reported& measure, std::span<const double> first,
                          std::span<const double> second);

/// The t that a two-sided test at this risk must exceed.
double critical_t(double risk, double degrees_of_freedom);

}  // namespace filterbench::host
