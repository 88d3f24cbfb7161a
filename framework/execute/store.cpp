#include "store.hpp"

namespace filterbench::host {

Store::Store(const std::filesystem::path& out, Reuse reuse) : out_(out), reuse_(reuse) {
  create_directories(out / "blocks");
  for (const auto& entry : std::filesystem::directory_iterator(out / "blocks")) {
    const std::string name = entry.path().filename();
    if (name.ends_with(".blocks")) by_settings_.emplace(name.substr(0, name.find('-')), entry.path());
  }
}

Journal Store::open(const Identity& identity, const RecordReader& read) {
  const auto file = file_in(out_, identity);
  for (auto [other, end] = by_settings_.equal_range(identity.settings); other != end; ++other) {
    if (other->second != file) remove(other->second);
  }
  return {file, reuse_ == resume ? replay_journal(file, read) : 0};
}

}  // namespace filterbench::host
