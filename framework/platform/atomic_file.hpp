#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace filterbench::host {

using Contents = std::function<void(std::ostream&)>;

/// A file written under a hidden name, so that it appears whole or not at all. Its folder must be locked.
class AtomicFile {
 public:
  AtomicFile(std::filesystem::path target, const Contents& contents);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile() { discard(); }

  [[nodiscard]] const std::filesystem::path& path() const { return hidden_; }
  void publish() const { rename(hidden_, target_); }

 private:
  void discard() const;

  std::filesystem::path target_, hidden_;
};

[[nodiscard]] bool holds_exactly(const std::filesystem::path& file, std::string_view bytes);

/// Through a draft, unless the file holds those bytes already.
void write_whole(const std::filesystem::path& file, std::string_view bytes);

/// Enough of a file to tell its format by.
std::string opening_of(const std::filesystem::path& file);

[[nodiscard]] bool is_draft(const std::filesystem::path& file);

/// Both delete what a killed run has left. The folder must be locked.
void discard_draft_of(const std::filesystem::path& target);
void discard_drafts_under(const std::filesystem::path& folder);

/// Throws for a write that has just failed.
[[noreturn]] void fail_to_write(const std::filesystem::path& file);

}  // namespace filterbench::host
