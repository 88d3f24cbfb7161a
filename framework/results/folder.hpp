// The folder of a run. It has one writer at a time, and only files that filterbench wrote are ever replaced.
#pragma once

#include <list>
#include <set>

#include "process/descriptor.hpp"
#include "process/draft.hpp"
#include "results.hpp"

namespace filterbench::host {

class ResultFolder {
 public:
  /// Creates and locks the folder. Throws `BadInput` if it cannot be written or is in use, or if a result
  /// would replace someone else's file.
  explicit ResultFolder(std::filesystem::path path);

  /// Refuses a folder with another scenario's results. If they are of an earlier form of this scenario, and
  /// `cells` would not reproduce them all, copies them into earlier/ and returns where.
  [[nodiscard]] std::filesystem::path protect_earlier_results(const Frame& frame,
                                                              std::span<const CellInfo> cells) const;

  /// The same if a cell that had results has now failed.
  [[nodiscard]] std::filesystem::path protect_from_failures(const Results& now) const;

  void write(const std::string& name, const Contents& contents);

  enum Scope : bool { report, everything };
  /// Publishes what has been written, and deletes the earlier files of that scope. run.json comes last, so a
  /// folder that has it is whole.
  void commit(Scope scope);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  [[nodiscard]] std::filesystem::path shelve(const Results& earlier) const;
  void read_ledger();
  void write_ledger() const;
  void require_own(const std::string& name) const;

  std::filesystem::path path_;
  std::optional<Descriptor> lock_;
  std::set<std::string> own_, written_;
  std::list<Draft> drafts_;
};

}  // namespace filterbench::host
