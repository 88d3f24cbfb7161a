// run.json: what was run, by which build, on which machine, and what went wrong.
#pragma once

#include "results.hpp"

namespace filterbench::host {

inline constexpr const char* results_format = "filterbench-results";

void write_manifest(const Results& results, const std::string& scores_checksum, std::ostream& out);

/// All of a folder's results but the scores and the summary. Throws `BadInput`.
Results read_manifest(const std::filesystem::path& folder);

/// Relative to the folder.
std::vector<std::string> policy_files(const Results& results);

}  // namespace filterbench::host
