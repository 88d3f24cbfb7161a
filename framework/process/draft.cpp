#include "draft.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fstream>

namespace filterbench::host {

Draft::Draft(std::filesystem::path target, const Contents& contents)
    : target_(std::move(target)),
      hidden_(target_.parent_path() / ("." + target_.filename().string() + ".draft")) {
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

void Draft::discard() const {
  std::error_code ignored;
  remove(hidden_, ignored);
}

void fail_to_write(const std::filesystem::path& file) {
  throw std::runtime_error(
      fmt::format("{}: could not be written: {}\nFinished work is kept. Once that is put right, the same "
                  "command continues.",
                  file.string(), std::strerror(errno)));
}

}  // namespace filterbench::host
