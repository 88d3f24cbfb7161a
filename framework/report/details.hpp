// The parts of a result folder that only figures need. A file that is absent, as in a baseline, is empty.
#pragma once

#include "figure.hpp"
#include "results/results.hpp"

namespace filterbench::host {

/// The numbers that follow `opening` in the rows of a CSV file that start with it, for each opening.
std::vector<std::vector<std::vector<double>>> rows_after(const std::filesystem::path& file,
                                                         std::span<const std::string> openings);

/// The first traced episode of each of these cells; null where there is none.
std::vector<Json> first_traces(const std::filesystem::path& folder, const Results& results,
                               std::span<const std::size_t> cells);

}  // namespace filterbench::host
