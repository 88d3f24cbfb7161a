// The regression gate: how a new run differs from a baseline. docs/statistics.md gives its rules.
#pragma once

#include "results/results.hpp"

namespace filterbench::host {

struct Finding {
  enum Status : std::uint8_t { same, improved, regressed, unknown, incomparable };

  Labels cell;
  std::string subject;  ///< a measure, or a part of the time
  Status status = same;
  std::string note{};
  double baseline = not_a_number, now = not_a_number;
  double change = not_a_number;
  double detectable = not_a_number;  ///< the least worsening that would be caught 9 times in 10
  bool relative = true;              ///< the last two are fractions of the baseline
  bool is_suspect = false;           ///< it passes, but has bad episodes that may or may not be luck

  [[nodiscard]] bool fails() const { return status == regressed || status == incomparable; }
};

/// Each cell of the baseline with its place in the new run, if it has one.
std::vector<std::optional<std::size_t>> counterparts(const Results& baseline, const Results& now);

/// `tolerance` is a fraction, or for a logarithmic measure a number of its units.
std::vector<Finding> check_accuracy(const Results& baseline, const Results& now, double tolerance);

std::vector<Finding> check_speed(const Results& baseline, const Results& now, double tolerance);

/// The normal quantile of 90%, for `Finding::detectable`.
inline constexpr double nine_in_ten = 1.2815515655446004;

}  // namespace filterbench::host
