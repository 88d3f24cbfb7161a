// Runs the built program as a user would.
#pragma once

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>

#include "rig.hpp"

namespace filterbench::testing {

struct Execution {
  int status;
  std::string out, errors;
};

inline const std::string program = "'" BINARY_DIR "/bin/filterbench'";
/// The option that loads one of the libraries of test plugins.
inline std::string with_library(const std::string& name) {
  return " --plugins '" BINARY_DIR "/lib/" + name + "' ";
}

/// Runs a shell command in the scratch folder.
inline Execution shell(const Scratch& scratch, const std::string& command) {
  const int status =
      std::system(fmt::format("cd '{}' && {{ {}\n}} >stdout 2>stderr", scratch.path(""), command).c_str());
  return {WEXITSTATUS(status), host::read_text(scratch.path("stdout")),
          host::read_text(scratch.path("stderr"))};
}

inline Execution execute(const Scratch& scratch, const std::string& arguments) {
  return shell(scratch, program + " " + arguments);
}

inline std::string bytes_of(const std::string& file) {
  std::ifstream in(file, std::ios::binary);
  if (!in) throw std::runtime_error("there is no " + file);
  return {std::istreambuf_iterator<char>(in), {}};
}

/// The result files that hold no times and that differ between two folders.
inline std::string differing_files(const Scratch& scratch, const std::string& one, const std::string& other) {
  std::string names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch.path(one))) {
    const std::filesystem::path name = entry.path().lexically_relative(scratch.path(one));
    const bool is_result = name.extension() == ".csv" || name.extension() == ".npy" ||
                           name.extension() == ".jsonl" || name.parent_path() == "policies";
    if (is_result && name != "timing.csv" &&
        bytes_of(entry.path()) != bytes_of(scratch.path(other + "/" + name.string())))
      names += name.string() + " ";
  }
  return names;
}

}  // namespace filterbench::testing
