// A mark on results that a later run was meant to replace, so that they cannot pass for that run's.
#pragma once

#include "platform/atomic_file.hpp"
#include "platform/ledger.hpp"

namespace filterbench::host {

inline bool is_unfinished(const std::filesystem::path& folder) { return exists(folder / unfinished_name); }

/// The folder must be locked. Returns whether the mark is new.
inline bool mark_unfinished(const std::filesystem::path& folder) {
  if (!exists(folder / "run.json") || is_unfinished(folder)) return false;
  write_whole(folder / unfinished_name,
              "The latest run into this folder has not finished. The results here are an earlier run's.\n");
  return true;
}

inline void unmark_unfinished(const std::filesystem::path& folder) { remove(folder / unfinished_name); }

}  // namespace filterbench::host
