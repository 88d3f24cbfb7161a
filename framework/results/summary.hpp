// A study's scores, reduced to one row per cell, measure and way of reducing an episode.
#pragma once

#include "study/plan.hpp"

namespace filterbench::host {

struct SummaryRow {
  Labels labels;
  std::string measure, over;
  double mean = not_a_number, standard_error = not_a_number, median = not_a_number;
  int count = 0, failed = 0, diverged = 0;
};

using Summary = std::vector<SummaryRow>;

/// Without outcomes, the rows have no numbers.
Summary summarise(const Frame& frame, std::span<const CellInfo> cells,
                  std::span<const Outcome> outcomes = {});

}  // namespace filterbench::host
