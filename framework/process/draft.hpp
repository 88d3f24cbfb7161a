#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace filterbench::host {

using Contents = std::function<void(std::ostream&)>;

/// A file written under a hidden name, so that it appears whole or not at all. Its folder must be locked.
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

/// Throws for a write that has just failed.
[[noreturn]] void fail_to_write(const std::filesystem::path& file);

}  // namespace filterbench::host
