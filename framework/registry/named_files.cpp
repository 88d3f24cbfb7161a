#include "named_files.hpp"

#include <fmt/format.h>

#include <optional>

#include "platform/child.hpp"
#include "platform/ledger.hpp"
#include "platform/lock.hpp"

namespace filterbench::host {
namespace {

namespace fs = std::filesystem;

/// Identifies the files in a folder and below it, but for what runs write there.
class FolderWalk {
 public:
  explicit FolderWalk(const fs::path& folder) {
    for (const int log : {output_of_run, STDERR_FILENO})
      seen_.insert(fs::read_symlink(fmt::format("/proc/self/fd/{}", log), ignored_));
    add_folder(folder, "", {}, {});
  }

  /// Nothing if it has no files.
  [[nodiscard]] const std::optional<Identity>& identity() const { return identity_; }

 private:
  /// `ledger` is that of the run whose folder `run` this lies in, if any.
  void add_folder(const fs::path& folder, const fs::path& name, fs::path run, Ledger ledger) {
    if (!seen_.insert(folder).second) return;
    if (exists(folder / lock_name, ignored_)) run = folder, ledger = read_ledger(folder);
    const std::set<fs::directory_entry> entries{fs::directory_iterator(folder, ignored_), {}};
    for (const fs::directory_entry& entry : entries) {
      const fs::path& path = entry.path();
      if (!run.empty() && is_written_by_runs(path.lexically_relative(run), ledger)) continue;
      if (entry.is_directory(ignored_))
        add_folder(canonical(path, ignored_), name / path.filename(), run, ledger);
      if (entry.is_regular_file(ignored_) && !seen_.contains(path)) add_file(entry, name / path.filename());
    }
  }

  void add_file(const fs::directory_entry& file, const fs::path& name) {
    if (!identity_) identity_.emplace();
    const std::uintmax_t size = file.file_size(ignored_);
    identity_->add(fmt::format("{} {}", name.string(), size));
    if (size > bytes_left_) {
      identity_->add({"", std::to_string(file.last_write_time(ignored_).time_since_epoch().count())});
    } else if (size > 0) {
      bytes_left_ -= size;
      identity_->add(fingerprint_of_file(file));
    }
  }

  std::optional<Identity> identity_;
  std::uintmax_t bytes_left_ = 256'000'000;
  std::set<fs::path> seen_;
  std::error_code ignored_;
};

/// A sweep names the same folder many times.
const std::optional<Identity>& identify_folder(const fs::path& folder) {
  static std::map<fs::path, FolderWalk> walks;
  return walks.try_emplace(folder, folder).first->second.identity();
}

/// Such a text may be mere punctuation, and such a folder changes with every log and every edit.
bool is_too_wide(const std::string& text, const fs::path& folder) {
  return text.find_first_not_of("./") == std::string::npos ||
         std::ranges::mismatch(folder, fs::current_path()).in1 == folder.end();
}

}  // namespace

std::vector<Identity> identify_named_files(const Json& value, const fs::path& folder, bool is_declared,
                                           const Place& place, Faults& faults) {
  std::vector<Identity> found;
  if (value.is_structured()) {
    for (const Json& inner : value)
      std::ranges::move(identify_named_files(inner, folder, is_declared, place, faults),
                        std::back_inserter(found));
  }
  if (!value.is_string() || value.get_ref<const std::string&>().empty()) return found;
  const auto& text = value.get_ref<const std::string&>();
  fs::path previous;
  for (const fs::path& named : {folder / text, is_declared ? folder / text : fs::path(text)}) {
    std::error_code ignored;
    if (!exists(named, ignored)) continue;
    const fs::path path = canonical(named, ignored);
    if (std::exchange(previous, path) == path) continue;
    if (is_regular_file(path, ignored)) found.push_back({fingerprint_of_file(path), ""});
    if (!is_directory(path, ignored)) continue;
    if (!is_too_wide(text, path)) {
      if (const auto& identity = identify_folder(path)) found.push_back(*identity);
      continue;
    }
    const std::string note = fmt::format(
        "{}: stored work does not follow changes in a folder as wide as '{}'; if the plugin reads files "
        "there, "
        "give them a folder of their own",
        place.pointer(), text);
    if (std::ranges::count(faults.notes, note) == 0) faults.notes.push_back(note);
  }
  return found;
}

}  // namespace filterbench::host
