// Finished blocks on disk: a journal for each cell, named by everything that its results depend on.
#pragma once

#include <filesystem>
#include <map>

#include "platform/journal.hpp"
#include "registry/fingerprint.hpp"

namespace filterbench::host {

/// The folder blocks/ of a run, which must be locked.
class Store {
 public:
  enum Reuse : bool { afresh, resume };

  Store(const std::filesystem::path& out, Reuse reuse);

  /// Replays what is stored, and deletes what other code computed for the same settings.
  Journal open(const Identity& identity, const RecordReader& read);

  static std::filesystem::path file_in(const std::filesystem::path& out, const Identity& identity) {
    return out / "blocks" / (identity.name() + ".blocks");
  }

 private:
  std::filesystem::path out_;
  Reuse reuse_;
  std::multimap<std::string, std::filesystem::path> by_settings_;
};

}  // namespace filterbench::host
