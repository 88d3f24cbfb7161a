#include "ledger.hpp"

#include <algorithm>
#include <fstream>

#include "atomic_file.hpp"
#include "lock.hpp"

namespace filterbench::host {

Ledger read_ledger(const std::filesystem::path& folder) {
  Ledger ledger;
  std::ifstream names(folder / ledger_name), checksums(folder / checksums_name);
  for (std::string name; std::getline(names, name);) ledger[name];
  for (std::string checksum, name; std::getline(checksums >> checksum >> std::ws, name);)
    ledger[name].insert(checksum);
  return ledger;
}

void write_ledger(const std::filesystem::path& folder, const Ledger& ledger) {
  std::string names, lines;
  for (const auto& [name, checksums] : ledger) {
    names.append(name).append("\n");
    for (const std::string& checksum : checksums)
      lines.append(checksum).append(" ").append(name).append("\n");
  }
  write_whole(folder / ledger_name, names);
  write_whole(folder / checksums_name, lines);
}

bool is_written_by_runs(const std::filesystem::path& name, const Ledger& ledger) {
  constexpr std::array others{lock_name, "blocks", "earlier", "policies", "shards"};
  return ledger.contains(name) || is_draft(name) || std::ranges::count(record_names, name) > 0 ||
         std::ranges::count(others, name) > 0;
}

}  // namespace filterbench::host
