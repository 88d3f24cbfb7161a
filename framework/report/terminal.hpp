// Results as text for a terminal.
#pragma once

#include <string>

#include "results/summary.hpp"

namespace filterbench::host {

/// Aligned columns under a header, which is the first row. The first `text_columns` are set left, the others
/// right.
std::string format_table(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns);

/// A line for each cell and a column for each measure, with failed episodes beside the mean.
std::string format_summary(const Summary& summary, const Labels& columns);

}  // namespace filterbench::host
