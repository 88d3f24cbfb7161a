#include "archive.hpp"

#include <unordered_set>

#include "execute/copies.hpp"
#include "manifest.hpp"

namespace filterbench::host {
namespace {

/// Lists may have grown, and keys may have been added.
bool asks_for_all_of(const Json& earlier, const Json& scenario) {
  for (const auto& [key, value] : earlier.items()) {
    const Json now = scenario.value(key, Json());
    if (value == now) continue;
    if (!value.is_array() || !now.is_array()) return false;
    for (const Json& entry : value) {
      if (std::find(now.begin(), now.end(), entry) == now.end()) return false;
    }
  }
  return true;
}

std::vector<std::string> policies_to_archive(const std::filesystem::path& folder) {
  try {
    return policy_files(read_manifest(folder));
  } catch (const BadInput&) {
    return {};  // they are kept when they are replaced
  }
}

}  // namespace

bool would_reproduce(const Results& earlier, const StudyInfo& study, std::span<const CellInfo> cells) {
  // Other code trains other policies, and they replace these before the new results can be compared.
  const bool trains = !policy_files(earlier).empty();
  const auto key = [&](const CellInfo& cell) {
    return trains ? cell.identity.name() : cell.identity.settings;
  };
  std::set<std::string> coming;
  for (const CellInfo& cell : cells) coming.insert(key(cell));
  return asks_for_all_of(earlier.resolved, study.resolved) &&
         std::ranges::all_of(earlier.cells, [&](const CellInfo& cell) { return coming.contains(key(cell)); });
}

bool keeps_every_line(const std::filesystem::path& earlier, const std::filesystem::path& later) {
  std::ifstream old_lines(earlier), new_lines(later);
  std::unordered_set<std::string> kept;
  for (std::string line; std::getline(new_lines, line);) kept.insert(line);
  for (std::string line; std::getline(old_lines, line);) {
    if (!kept.contains(line)) return false;
  }
  return true;
}

std::filesystem::path copy_to_archive(const std::filesystem::path& folder, const Ledger& files) {
  const std::string contents =
      fingerprint_of_file(folder / "run.json") + fingerprint_of_file(folder / "summary.csv");
  auto archive = folder / "earlier" / fingerprint(contents).substr(0, 8);
  std::vector<std::string> names = policies_to_archive(folder);
  names.insert(names.end(), {ledger_name, checksums_name, training_times_name});
  for (const auto& [name, checksums] : files) {
    if (name != "run.json") names.push_back(name);
  }
  names.emplace_back("run.json");
  for (const std::string& name : names) {
    if (is_regular_file(folder / name)) copy_whole(folder / name, archive / name);
  }
  return archive;
}

}  // namespace filterbench::host
