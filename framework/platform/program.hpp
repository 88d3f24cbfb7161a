// Other programs, such as gnuplot and sbatch.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace filterbench::host {

struct ProgramRun {
  int status = 0;
  std::string output, errors;
};

/// Runs a program from the PATH, without a shell. Gives nothing if there is no such program.
std::optional<ProgramRun> run_program(const std::string& name, const std::vector<std::string>& arguments,
                                      const std::string& input);

/// The folder above this program's bin/.
std::filesystem::path installation();

}  // namespace filterbench::host
