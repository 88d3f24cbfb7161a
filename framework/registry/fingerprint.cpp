#include "fingerprint.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <fstream>
#include <vector>

namespace filterbench::host {

std::string fingerprint(std::string_view bytes) {
  return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

std::string fingerprint_of_file(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  std::vector<char> chunk(1 << 16);
  XXH64_hash_t hash = 0;
  while (in.read(chunk.data(), std::ssize(chunk)).gcount() > 0)
    hash = XXH3_64bits_withSeed(chunk.data(), in.gcount(), hash);
  return fmt::format("{:016x}", hash);
}

const std::string& host_fingerprint() {
  static const std::string own = fingerprint_of_file("/proc/self/exe");
  return own;
}

}  // namespace filterbench::host
