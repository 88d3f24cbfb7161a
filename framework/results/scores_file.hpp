// scores.npy, in NumPy's format 1.0: a row for each row of the summary, and a column for each episode.
#pragma once

#include "results.hpp"

namespace filterbench::host {

/// Returns the checksum of its numbers.
std::string write_scores(const Results& results, std::ostream& out);

/// A whole run, from its run.json and scores.npy. Throws `BadInput`.
Results read_results(const std::filesystem::path& folder);

}  // namespace filterbench::host
