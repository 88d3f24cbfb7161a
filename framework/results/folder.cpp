#include "folder.hpp"

#include <fmt/format.h>

#include <fstream>

#include "manifest.hpp"
#include "process/lock.hpp"

namespace filterbench::host {
namespace {

constexpr const char* ledger_name = "filterbench-files.txt";
constexpr std::array result_names{"summary.csv", "steps.csv",    "estimates.csv",   "gains.csv",
                                  "timing.csv",  "ranking.csv",  "differences.csv", "tuning.csv",
                                  "scores.npy",  "traces.jsonl", "run.json",        "report.html"};

bool is_of_report(const std::filesystem::path& name) {
  return name == "report.html" || name.parent_path() == "figures" || name.parent_path() == "tables";
}

bool is_manifest(const std::filesystem::path& file) {
  std::string start(64, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return start.find(results_format) != std::string::npos;
}

}  // namespace

ResultFolder::ResultFolder(std::filesystem::path path) : path_(std::move(path)) {
  try {
    read_ledger();
    if (own_.empty()) {  // not even the lock may be left among someone else's files
      for (const char* name : result_names) require_own(name);
    }
    create_directories(path_);
    lock_ = lock_folder(path_, false);
  } catch (const std::filesystem::filesystem_error& error) {
    throw BadInput(fmt::format("{}: cannot hold the results: {}", path_.string(), error.code().message()));
  }
  if (!lock_)
    throw BadInput(path_.string() + ": is in use by another run; wait for it, or choose another --out");
  read_ledger();
  for (const char* name : result_names) require_own(name);
}

void ResultFolder::read_ledger() {
  // A baseline is kept without its ledger.
  if (is_manifest(path_ / "run.json")) own_.insert({"run.json", "scores.npy", "summary.csv"});
  std::ifstream ledger(path_ / ledger_name);
  for (std::string name; std::getline(ledger, name);) {
    if (is_of_report(name) || std::ranges::count(result_names, name) > 0) own_.insert(name);
  }
}

void ResultFolder::write_ledger() const {
  Draft(path_ / ledger_name, [&](std::ostream& out) {
    for (const std::string& name : own_) out << name << '\n';
  }).publish();
}

void ResultFolder::require_own(const std::string& name) const {
  if (own_.contains(name) || !exists(symlink_status(path_ / name))) return;
  throw BadInput(
      fmt::format("{}: is not from an earlier run and would be overwritten; move it, or choose another --out",
                  (path_ / name).string()));
}

std::filesystem::path ResultFolder::protect_earlier_results(const Frame& frame,
                                                            std::span<const CellInfo> cells) const {
  if (!exists(path_ / "run.json")) return {};
  const Results earlier = read_manifest(path_);
  std::set<std::string> subjects, settings;
  for (const CellInfo& cell : cells) subjects.insert(cell.labels[0]), settings.insert(cell.identity.settings);
  if (earlier.shard != frame.shard) {
    throw BadInput(
        fmt::format("{}: holds {}; each shard, and a whole run, needs an --out of its own", path_.string(),
                    earlier.shard ? fmt::format("shard {}/{}", earlier.shard->index, earlier.shard->count)
                                  : "a whole run"));
  }
  if (earlier.columns != frame.columns || std::ranges::none_of(earlier.cells, [&](const CellInfo& cell) {
        return subjects.contains(cell.labels[0]);
      })) {
    throw BadInput(fmt::format(
        "{}: holds the results of another scenario, on the {} {}; choose another --out, or move them",
        path_.string(), earlier.columns[0], earlier.cells[0].labels[0]));
  }
  if (std::ranges::all_of(earlier.cells,
                          [&](const CellInfo& cell) { return settings.contains(cell.identity.settings); }))
    return {};
  return shelve(earlier);
}

std::filesystem::path ResultFolder::protect_from_failures(const Results& now) const {
  const auto failed = [](const Outcome& outcome) { return !outcome.why_failed().empty(); };
  if (!exists(path_ / "run.json") || std::ranges::none_of(now.outcomes, failed)) return {};
  const Results earlier = read_manifest(path_);
  std::set<Labels> sound;
  for (std::size_t c = 0; c < earlier.cells.size(); ++c) {
    if (earlier.outcomes[c].error.empty()) sound.insert(earlier.cells[c].labels);
  }
  for (std::size_t c = 0; c < now.cells.size(); ++c) {
    if (failed(now.outcomes[c]) && sound.contains(now.cells[c].labels)) return shelve(earlier);
  }
  return {};
}

std::filesystem::path ResultFolder::shelve(const Results& earlier) const {
  auto shelf = path_ / "earlier" / fingerprint_of_file(path_ / "run.json").substr(0, 8);
  std::set<std::string> names = own_;
  names.insert(ledger_name);
  for (const std::string& policy : policy_files(earlier)) names.insert(policy);
  if (exists(shelf / "run.json")) return shelf;
  const auto copy = [&](const std::string& name) {
    if (!exists(path_ / name)) return;
    create_directories((shelf / name).parent_path());
    copy_file(path_ / name, shelf / name, std::filesystem::copy_options::overwrite_existing);
  };
  names.erase("run.json");
  for (const std::string& name : names) copy(name);
  Draft(shelf / "run.json", [&](std::ostream& out) { out << read_text(path_ / "run.json"); }).publish();
  return shelf;
}

void ResultFolder::write(const std::string& name, const Contents& contents) {
  require_own(name);
  written_.insert(name);
  drafts_.emplace(name == "run.json" ? drafts_.end() : drafts_.begin(), path_ / name, contents);
}

void ResultFolder::commit(Scope scope) {
  own_.insert(written_.begin(), written_.end());
  write_ledger();  // first, so that a run killed from here on has left nothing that looks like a user's
  if (scope == everything) remove(path_ / "run.json");
  const auto outdated = std::erase_if(own_, [&](const std::string& name) {
    if (written_.contains(name) || (scope == report && !is_of_report(name))) return false;
    remove(path_ / name);
    return true;
  });
  for (const Draft& draft : drafts_) draft.publish();
  if (outdated > 0) write_ledger();
  drafts_.clear();
  written_.clear();
}

}  // namespace filterbench::host
