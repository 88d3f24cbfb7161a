#include "atomic_file.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fstream>

namespace filterbench::host {
namespace {

std::filesystem::path draft_of(const std::filesystem::path& target) {
  return target.parent_path() / ("." + target.filename().string() + ".draft");
}

std::string first_bytes(const std::filesystem::path& file, std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

}  // namespace

AtomicFile::AtomicFile(std::filesystem::path target, const Contents& contents)
    : target_(std::move(target)), hidden_(draft_of(target_)) {
  try {
    create_directories(absolute(target_).parent_path());
    std::ofstream out(hidden_, std::ios::binary);
    contents(out);
    out.close();
    if (!out) fail_to_write(target_);
  } catch (...) {
    discard();
    throw;
  }
}

void AtomicFile::discard() const {
  std::error_code ignored;
  remove(hidden_, ignored);
}

bool holds_exactly(const std::filesystem::path& file, std::string_view bytes) {
  return exists(file) && first_bytes(file, bytes.size() + 1) == bytes;
}

void write_whole(const std::filesystem::path& file, std::string_view bytes) {
  if (!holds_exactly(file, bytes)) AtomicFile(file, [&](std::ostream& out) { out << bytes; }).publish();
}

std::string opening_of(const std::filesystem::path& file) { return first_bytes(file, 64); }

bool is_draft(const std::filesystem::path& file) {
  return file.extension() == ".draft" && file.filename().string().starts_with('.');
}

void discard_draft_of(const std::filesystem::path& target) {
  if (const auto draft = draft_of(target); is_regular_file(draft)) remove(draft);
}

void discard_drafts_under(const std::filesystem::path& folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(
           folder, std::filesystem::directory_options::skip_permission_denied, ignored)) {
    if (is_draft(entry) && entry.is_regular_file()) remove(entry, ignored);
  }
}

void fail_to_write(const std::filesystem::path& file) {
  throw std::runtime_error(
      fmt::format("{}: could not be written: {}\nFinished work is kept. Once that is put right, the same "
                  "command continues.",
                  file.string(), std::strerror(errno)));
}

}  // namespace filterbench::host
