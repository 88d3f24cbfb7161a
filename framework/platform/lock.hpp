#pragma once

#include <fcntl.h>

#include <filesystem>
#include <optional>

#include "descriptor.hpp"

namespace filterbench::host {

inline constexpr const char* lock_name = ".filterbench-lock";

/// Holds a folder for this process until the result is closed or the process ends; children do not inherit
/// it. Without `wait`, it gives nothing if another process holds the folder.
inline std::optional<Descriptor> lock_folder(const std::filesystem::path& folder, bool wait) {
  Descriptor file(open((folder / lock_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  struct flock whole{};
  whole.l_type = F_WRLCK;
  if (file.is_open() && fcntl(file.number(), wait ? F_SETLKW : F_SETLK, &whole) == 0) return file;
  if (file.is_open() && (errno == EAGAIN || errno == EACCES)) return std::nullopt;
  throw std::filesystem::filesystem_error("cannot lock", folder, {errno, std::generic_category()});
}

}  // namespace filterbench::host
