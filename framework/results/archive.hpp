// When a folder's results must be copied to earlier/ before a run replaces them, and the copying.
#pragma once

#include "platform/ledger.hpp"
#include "results.hpp"

namespace filterbench::host {

/// Whether a run of `cells` would give all that `earlier` holds, if its code computes the same.
bool would_reproduce(const Results& earlier, const StudyInfo& study, std::span<const CellInfo> cells);

/// Whether every line of one file is in another.
bool keeps_every_line(const std::filesystem::path& earlier, const std::filesystem::path& later);

/// Copies a folder's results, whole or damaged, with their policies. Returns where to.
std::filesystem::path copy_to_archive(const std::filesystem::path& folder, const Ledger& files);

}  // namespace filterbench::host
