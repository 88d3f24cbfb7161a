// The folder of a run. It has one writer at a time, only files that filterbench wrote are ever replaced, and
// whatever would be lost by that is first copied to earlier/.
#pragma once

#include "platform/atomic_file.hpp"
#include "platform/descriptor.hpp"
#include "platform/ledger.hpp"
#include "results.hpp"

namespace filterbench::host {

class ResultFolder {
 public:
  /// Creates and locks the folder. Throws `BadInput` if it cannot be written or is in use, or if a result
  /// would replace someone else's file.
  explicit ResultFolder(std::filesystem::path path);

  /// Refuses a folder with another scenario's results. Keeps a copy of them if they are damaged, or are of an
  /// earlier form of this scenario and `cells` would not reproduce them all.
  void protect_earlier_results(const StudyInfo& study, std::span<const CellInfo> cells);

  /// A table or figure whose name someone else's file has is written beside that.
  void write(const std::string& name, const Contents& contents);

  enum Scope : bool { report, everything };
  /// Publishes what has been written, and deletes the earlier files of that scope. run.json comes last, so a
  /// folder that has it is whole.
  void commit(Scope scope);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  void take_stock();
  [[nodiscard]] bool is_foreign(const std::string& name) const;
  void require_own(const std::string& name) const;
  void require_room() const;
  void archive(const std::string& reason);
  void protect_changed_numbers();
  void protect_edits(const std::string& name);

  std::filesystem::path path_, archive_;
  std::optional<Descriptor> lock_;
  Ledger own_;
  std::map<std::string, AtomicFile> drafts_;
};

}  // namespace filterbench::host
