#include "journal.hpp"

#include <fcntl.h>
#include <xxhash.h>

#include <array>
#include <bit>
#include <fstream>

#include "atomic_file.hpp"

namespace filterbench::host {
namespace {

struct RecordHeader {
  std::uint32_t version = 1, number = 0;
  std::uint64_t size = 0, checksum = 0;

  static RecordHeader of(std::uint32_t number, std::string_view bytes) {
    return {.number = number,
            .size = bytes.size(),
            .checksum = XXH3_64bits_withSeed(bytes.data(), bytes.size(), number)};
  }
  bool operator==(const RecordHeader&) const = default;
};
using RecordBytes = std::array<char, sizeof(RecordHeader)>;

}  // namespace

std::size_t replay_journal(const std::filesystem::path& file, const RecordReader& read) {
  std::ifstream in(file, std::ios::binary);
  const std::size_t size = in ? file_size(file) : 0;
  std::size_t length = 0;
  std::string bytes;
  for (RecordBytes start; in.read(start.data(), start.size()); length += start.size() + bytes.size()) {
    const auto header = std::bit_cast<RecordHeader>(start);
    if (header.size > size - length) break;
    bytes.resize(header.size);
    if (!in.read(bytes.data(), std::ssize(bytes)) || header != RecordHeader::of(header.number, bytes)) break;
    read(static_cast<int>(header.number), bytes);
  }
  return length;
}

Journal::Journal(std::filesystem::path file, std::size_t length)
    : file_(std::move(file)), out_(::open(file_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {
  if (!out_.is_open() ||
      (file_size(file_) > length && ftruncate(out_.number(), static_cast<off_t>(length)) != 0))
    fail_to_write(file_);
}

void Journal::append(int number, std::string_view bytes) const {
  const auto header = std::bit_cast<RecordBytes>(RecordHeader::of(number, bytes));
  if (!out_.write_all({header.data(), header.size()}) || !out_.write_all(bytes)) fail_to_write(file_);
}

}  // namespace filterbench::host
