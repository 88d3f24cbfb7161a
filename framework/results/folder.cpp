#include "folder.hpp"

#include "archive.hpp"
#include "execute/copies.hpp"
#include "manifest.hpp"
#include "platform/lock.hpp"
#include "platform/notice.hpp"
#include "unfinished.hpp"

namespace filterbench::host {
namespace {

constexpr std::array result_names{"summary.csv", "steps.csv",       "estimates.csv",   "gains.csv",
                                  "timing.csv",  "ranking.csv",     "differences.csv", "tuning.csv",
                                  "scores.npy",  "traces.jsonl",    "run.json",        "report.html",
                                  "tallies.csv", "innovations.csv", "fit.csv"};
constexpr std::array subfolder_names{"blocks", "earlier", "figures", "policies", "tables"};

bool is_table_or_figure(const std::filesystem::path& name) {
  return name.parent_path() == "figures" || name.parent_path() == "tables";
}

bool is_of_report(const std::string& name) { return name == "report.html" || is_table_or_figure(name); }

bool is_of_later_format(const std::filesystem::path& manifest) {
  const Json json = Json::parse(std::ifstream(manifest), nullptr, /*allow_exceptions=*/false);
  return json.contains("version") && json["version"].is_number() && json["version"] > results_version;
}

}  // namespace

ResultFolder::ResultFolder(std::filesystem::path path) : path_(std::move(path)) {
  try {
    take_stock();
    if (own_.empty()) require_room();  // not even the lock may be left among someone else's files
    create_directories(path_);
    lock_ = lock_folder(path_, false);
  } catch (const std::filesystem::filesystem_error& error) {
    throw BadInput(fmt::format("{}: cannot hold the results: {}", path_.string(), error.code().message()));
  }
  if (!lock_)
    throw BadInput(path_.string() + ": is in use by another run; wait for it, or choose another --out");
  take_stock();
  require_room();
  for (const char* name : result_names) discard_draft_of(path_ / name);
  for (const char* name : record_names) discard_draft_of(path_ / name);
  for (const char* name : subfolder_names) discard_drafts_under(path_ / name);
}

void ResultFolder::take_stock() {
  own_ = read_ledger(path_);
  std::erase_if(own_, [](const auto& file) {
    return !is_of_report(file.first) && std::ranges::count(result_names, file.first) == 0;
  });
  // A baseline is kept without its ledger.
  if (opening_of(path_ / "run.json").contains(results_format))
    own_.insert({{"run.json", {}}, {"scores.npy", {}}, {"summary.csv", {}}});
}

bool ResultFolder::is_foreign(const std::string& name) const {
  return !own_.contains(name) && exists(symlink_status(path_ / name));
}

void ResultFolder::require_own(const std::string& name) const {
  if (!is_foreign(name)) return;
  throw BadInput(
      fmt::format("{}: is not from an earlier run and would be overwritten; move it, or choose another --out",
                  (path_ / name).string()));
}

void ResultFolder::require_room() const {
  for (const char* name : result_names) require_own(name);
  for (const char* name : subfolder_names) {
    if (!is_directory(path_ / name)) require_own(name);
  }
}

void ResultFolder::protect_earlier_results(const StudyInfo& study, std::span<const CellInfo> cells) {
  if (!exists(path_ / "run.json")) return;
  Results earlier;
  try {
    earlier = read_manifest(path_);
  } catch (const BadInput&) {
    if (is_of_later_format(path_ / "run.json")) throw;
    return archive("run.json is damaged");
  }
  if (earlier.shard != study.shard) {
    throw BadInput(
        fmt::format("{}: holds {}; each shard, and a whole run, needs an --out of its own", path_.string(),
                    earlier.shard ? fmt::format("shard {}/{}", earlier.shard->index, earlier.shard->count)
                                  : "a whole run"));
  }
  std::set<std::string> subjects;
  for (const CellInfo& cell : cells) subjects.insert(cell.labels[0]);
  if (earlier.columns != study.columns || std::ranges::none_of(earlier.cells, [&](const CellInfo& cell) {
        return subjects.contains(cell.labels[0]);
      })) {
    throw BadInput(fmt::format(
        "{}: holds the results of another scenario, on the {} {}; choose another --out, or move them",
        path_.string(), earlier.columns[0], earlier.cells[0].labels[0]));
  }
  if (!would_reproduce(earlier, study, cells)) archive("the scenario or its code has changed");
}

void ResultFolder::archive(const std::string& reason) {
  if (!archive_.empty()) return;
  archive_ = copy_to_archive(path_, own_);
  notify("{}; the earlier results are kept in {}", reason, archive_.string());
}

/// As after a rebuild, or when a cell fails that did not before.
void ResultFolder::protect_changed_numbers() {
  for (const char* name : {"summary.csv", "gains.csv", "tuning.csv"}) {
    const auto draft = drafts_.find(name);
    if (draft != drafts_.end() && !keeps_every_line(path_ / name, draft->second.path()))
      archive("the numbers have changed");
  }
}

void ResultFolder::protect_edits(const std::string& name) {
  const auto file = path_ / name;
  if (!is_regular_file(file)) return;
  const std::string checksum = fingerprint_of_file(file);
  const auto& written = own_.at(name);
  if (written.contains(checksum)) return;
  if (written.empty()) archive("the folder does not record whether its files have been edited");
  const bool is_archived =
      !archive_.empty() && exists(archive_ / name) && fingerprint_of_file(archive_ / name) == checksum;
  if (is_archived && written.empty()) return;
  const auto copy =
      is_archived ? archive_ / name : keep_copy(file, (path_ / "earlier/edited" / name).parent_path());
  notify("{} has changed since it was written, and is kept as {}", name, copy.string());
}

void ResultFolder::write(const std::string& name, const Contents& contents) {
  std::filesystem::path free = name;
  while (is_table_or_figure(free) && is_foreign(free))
    free.replace_filename(free.stem().string() + "-filterbench" + free.extension().string());
  if (free != name) notify("{} is not from a run, so the new one is {}", name, (path_ / free).string());
  require_own(free);
  drafts_.erase(free);
  drafts_.try_emplace(free, path_ / free, contents);
}

void ResultFolder::commit(Scope scope) {
  if (scope == everything) protect_changed_numbers();
  Ledger after;
  for (const auto& [name, checksums] : own_) {
    if (scope == everything || is_of_report(name)) {
      protect_edits(name);
    } else {
      after[name] = checksums;
    }
  }
  for (const auto& [name, draft] : drafts_) {
    after[name] = {fingerprint_of_file(draft.path())};
    own_[name].insert(*after[name].begin());
  }
  write_ledger(path_,
               own_);  // first, so that a run killed from here on leaves nothing that looks like a user's
  if (scope == everything) remove(path_ / "run.json");
  for (const auto& [name, checksums] : own_) {
    if (!after.contains(name)) remove(path_ / name);
  }
  const auto manifest = drafts_.extract("run.json");
  for (const auto& [name, draft] : drafts_) draft.publish();
  if (manifest) manifest.mapped().publish();
  if (scope == everything) unmark_unfinished(path_);
  if (std::exchange(own_, after) != after) write_ledger(path_, own_);
  drafts_.clear();
}

}  // namespace filterbench::host
