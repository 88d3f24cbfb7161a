// Finished blocks on disk: a journal for each cell, named by everything that its results depend on.
#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "process/descriptor.hpp"
#include "registry/fingerprint.hpp"

namespace filterbench::host {

using BlockReader = std::function<void(int block, std::string_view bytes)>;

/// Reads a journal as far as its checksums hold, and returns the length of that part.
std::size_t replay_journal(const std::filesystem::path& file, const BlockReader& read);

class Journal {
 public:
  /// Continues after the first `length` bytes.
  Journal(std::filesystem::path file, std::size_t length);

  /// A record that is cut short, as by a kill or a full disk, is as if it had never been written.
  void append(int block, std::string_view bytes) const;
  void discard() const { remove(file_); }

 private:
  std::filesystem::path file_;
  Descriptor out_;
};

/// The folder blocks/ of a run, which must be locked.
class Store {
 public:
  enum Reuse : bool { afresh, resume };

  Store(const std::filesystem::path& out, Reuse reuse);

  /// Replays what is stored, and deletes what other code computed for the same settings.
  Journal open(const Identity& identity, const BlockReader& read);

  static std::filesystem::path file_in(const std::filesystem::path& out, const Identity& identity) {
    return out / "blocks" / (identity.name() + ".blocks");
  }

 private:
  std::filesystem::path out_;
  Reuse reuse_;
  std::multimap<std::string, std::filesystem::path> by_settings_;
};

}  // namespace filterbench::host
