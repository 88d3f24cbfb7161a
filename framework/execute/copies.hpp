// Copies of files that are about to be replaced.
#pragma once

#include <fstream>

#include "platform/atomic_file.hpp"
#include "registry/fingerprint.hpp"

namespace filterbench::host {

/// The copy appears whole or not at all. One that exists already is left as it is.
inline void copy_whole(const std::filesystem::path& file, const std::filesystem::path& copy) {
  if (exists(copy)) return;
  AtomicFile(copy, [&](std::ostream& out) {
    if (file_size(file) > 0) out << std::ifstream(file, std::ios::binary).rdbuf();
  }).publish();
}

/// The copy is named by its contents, so it never takes the place of another. Returns where it is.
inline std::filesystem::path keep_copy(const std::filesystem::path& file,
                                       const std::filesystem::path& folder) {
  auto copy = folder / (file.stem().string() + "-" + fingerprint_of_file(file).substr(0, 8) +
                        file.extension().string());
  copy_whole(file, copy);
  return copy;
}

}  // namespace filterbench::host
