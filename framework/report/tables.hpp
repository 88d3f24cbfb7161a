// A study's results in tables.
#pragma once

#include "number_text.hpp"
#include "results/ranking.hpp"
#include "table.hpp"

namespace filterbench::host {

/// A row for each cell and a column for each measure, with failed and diverged episodes beside the mean.
Table summary_table(const Results& results, const std::string& over);
Table ranking_table(const Results& results, std::span<const Ranking> rankings);
Table tuning_table(const Results& results);
/// It has only its header if nothing was fitted.
Table fit_table(const Results& results);
Table timing_table(const Results& results);
/// What the filters have counted. It has only its header if none counts anything.
Table tally_table(const Results& results);
/// It has only its header if nothing failed.
Table failure_table(const Results& results);
/// Likewise, of the pairings that cannot work.
Table inapplicable_table(const Results& results);

/// "rmse at the last step".
std::string objective_in_words(const Results& results);
/// " (3 failed, 2 diverged)", or nothing.
std::string casualties(const SummaryRow& row);

}  // namespace filterbench::host
