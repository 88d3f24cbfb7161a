// The folder of result files. They appear together once all are complete, and replace only an earlier run's.
#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <set>
#include <string>

namespace filterbench::host {

class ResultFolder {
 public:
  /// Creates the folder. Throws `BadInput` if it cannot be written, or if a result would replace someone
  /// else's file.
  explicit ResultFolder(std::filesystem::path path);
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;
  ~ResultFolder();

  void write(const std::string& name, const std::function<void(std::ostream&)>& contents);
  [[nodiscard]] const std::set<std::string>& names() const { return written_; }
  void commit();

 private:
  [[nodiscard]] std::filesystem::path draft(const std::string& name) const;

  std::filesystem::path path_;
  std::set<std::string> earlier_, written_;
};

}  // namespace filterbench::host
