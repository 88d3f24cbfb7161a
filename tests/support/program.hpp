// Runs the built program as a user would.
#pragma once

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>

#include "rig.hpp"

namespace filterbench::testing {

struct Execution {
  int status;
  std::string out, errors;
};

/// `arguments` go through the shell, in the scratch folder.
inline Execution execute(const Scratch& scratch, const std::string& arguments) {
  const int status = std::system(fmt::format("cd '{}' && '{}/bin/filterbench' {} >stdout 2>stderr",
                                             scratch.path(""), BINARY_DIR, arguments)
                                     .c_str());
  return {WEXITSTATUS(status), host::read_text(scratch.path("stdout")),
          host::read_text(scratch.path("stderr"))};
}

inline std::string bytes_of(const std::string& file) {
  std::ifstream in(file, std::ios::binary);
  if (!in) throw std::runtime_error("there is no " + file);
  return {std::istreambuf_iterator<char>(in), {}};
}

}  // namespace filterbench::testing
