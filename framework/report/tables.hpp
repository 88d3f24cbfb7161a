// A study's results in words and tables.
#pragma once

#include "results/ranking.hpp"
#include "table.hpp"

namespace filterbench::host {

/// A row for each cell and a column for each measure, with failed and diverged episodes beside the mean.
Table summary_table(const Results& results, const std::string& over);
Table ranking_table(const Results& results, std::span<const League> leagues);
Table tuning_table(const Results& results);
Table timing_table(const Results& results);
/// It has only its header if nothing failed.
Table failure_table(const Results& results);

/// Who won, by how much, and at what cost.
std::string answer_for(const Results& results, const League& league);

/// "rmse at the last step".
std::string objective_in_words(const Results& results);
/// " (3 failed, 2 diverged)", or nothing.
std::string casualties(const SummaryRow& row);
std::string format_seconds(double seconds);

}  // namespace filterbench::host
