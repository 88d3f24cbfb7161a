// A file of numbered records, each with a checksum.
#pragma once

#include <filesystem>
#include <functional>

#include "descriptor.hpp"

namespace filterbench::host {

using RecordReader = std::function<void(int number, std::string_view bytes)>;

/// Reads a journal as far as its checksums hold, and returns the length of that part.
std::size_t replay_journal(const std::filesystem::path& file, const RecordReader& read);

class Journal {
 public:
  /// Continues after the first `length` bytes.
  Journal(std::filesystem::path file, std::size_t length);

  /// A record that is cut short, as by a kill or a full disk, is as if it had never been written.
  void append(int number, std::string_view bytes) const;
  void discard() const { remove(file_); }

 private:
  std::filesystem::path file_;
  Descriptor out_;
};

}  // namespace filterbench::host
