// A study's scores, reduced to one row per cell, measure and way of reducing an episode.
#pragma once

#include "study/plan.hpp"

namespace filterbench::host {

struct SummaryRow {
  Labels labels;
  std::string measure, unit, over, advantage;
  double mean = not_a_number, standard_error = not_a_number, median = not_a_number;
  int count = 0, failed = 0;
};

using Summary = std::vector<SummaryRow>;

/// The rows that a plan will have, without their numbers.
Summary outline(const Plan& plan);

/// Each row's scores, in the order of the rows.
std::vector<const std::vector<double>*> scores_by_row(const Plan& plan, const std::vector<Outcome>& outcomes);

Summary summarise(const Plan& plan, const std::vector<Outcome>& outcomes);

/// "system / filter / controller".
std::string cell_name(const Labels& labels);

}  // namespace filterbench::host
