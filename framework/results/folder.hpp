// The folder of result files. They appear together once all are complete, and replace only an earlier run's.
#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <list>
#include <set>
#include <string>

namespace filterbench::host {

using Contents = std::function<void(std::ostream&)>;

/// A file written under a hidden name, so that it appears whole or not at all.
class Draft {
 public:
  Draft(std::filesystem::path target, const Contents& contents);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { discard(); }

  void publish() const { rename(hidden_, target_); }

 private:
  void discard() const;

  std::filesystem::path target_, hidden_;
};

class ResultFolder {
 public:
  /// Creates the folder. Throws `BadInput` if it cannot be written, or if a result would replace someone
  /// else's file.
  explicit ResultFolder(std::filesystem::path path);

  void write(const std::string& name, const Contents& contents);
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::set<std::string>& names() const { return written_; }
  void commit();

 private:
  std::filesystem::path path_;
  std::set<std::string> earlier_, written_;
  std::list<Draft> drafts_;
};

}  // namespace filterbench::host
