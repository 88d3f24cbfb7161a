// Which files in a folder filterbench wrote, and what it wrote in them.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <string>

namespace filterbench::host {

inline constexpr const char* ledger_name = "filterbench-files.txt";
/// Apart from the ledger, which is the same on every rerun.
inline constexpr const char* checksums_name = ".filterbench-checksums";
inline constexpr const char* training_times_name = "filterbench-training.txt";
inline constexpr const char* unfinished_name = "filterbench-unfinished.txt";
inline constexpr std::array record_names{ledger_name, checksums_name, training_times_name, unfinished_name};

/// Each file's checksums: none if format 1 listed it, and two while it is being replaced.
using Ledger = std::map<std::string, std::set<std::string>>;

Ledger read_ledger(const std::filesystem::path& folder);
void write_ledger(const std::filesystem::path& folder, const Ledger& ledger);

/// Whether a run has written this entry of `folder`, or will.
bool is_written_by_runs(const std::filesystem::path& name, const Ledger& ledger);

}  // namespace filterbench::host
