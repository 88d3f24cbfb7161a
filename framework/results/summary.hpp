// A study's scores, reduced to one row per cell, measure and way of reducing an episode.
#pragma once

#include "plan/plan.hpp"

namespace filterbench::host {

struct SummaryRow {
  Labels labels;
  std::string measure, over;
  double mean = not_a_number, standard_error = not_a_number, median = not_a_number;
  int count = 0, failed = 0, diverged = 0;
  /// A few episodes make most of the mean's error, so its interval is too narrow.
  bool rests_on_few = false;
  std::string doubt{};  ///< why the scores themselves cannot be trusted; empty if they can

  /// The word that stands beside the number, if any.
  [[nodiscard]] std::string mark() const {
    return !doubt.empty() ? "unreliable" : rests_on_few ? "few episodes" : "";
  }
};

using Summary = std::vector<SummaryRow>;

/// Of one measure's scores.
SummaryRow summarise(const Labels& labels, const Reported& measure, const std::string& over,
                     const Scores& scores);

/// Without outcomes, the rows have no numbers.
Summary summarise(const StudyInfo& study, std::span<const CellInfo> cells,
                  std::span<const Outcome> outcomes = {});

}  // namespace filterbench::host
