#include <fmt/format.h>

#include <malloc.h>

#include <cstdio>
#include <map>

#include "commands.hpp"
#include "scenario/faults.hpp"

namespace filterbench::host {
namespace {

constexpr const char* overview = R"(usage: filterbench COMMAND [OPTIONS]

  run SCENARIO --out DIR   run a scenario's matrix, print a table and write the result files
  list [KIND [NAME]]       show the plugins with their parameters, defaults and citations

'filterbench COMMAND --help' shows a command's options.
Exit status: 0 success; 1 a cell failed or an expectation was missed; 2 bad input.)";

int dispatch(const Words& words) {
  const std::map<std::string, int (*)(const Words&)> commands{{"run", run_command}, {"list", list_command}};
  if (words.empty()) throw BadInput(overview);
  if (commands.contains(words[0])) return commands.at(words[0])({words.begin() + 1, words.end()});
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help" || words[0] == "--version") {
    fmt::print("{}\n", words[0] == "--version" ? "filterbench " FILTERBENCH_VERSION : overview);
    return 0;
  }
  Words names;
  for (const auto& [name, command] : commands) names.push_back(name);
  throw BadInput(fmt::format("there is no command '{}'; {}", words[0], suggest(words[0], names)));
}

}  // namespace
}  // namespace filterbench::host

int main(int argc, char** argv) {
  // Solvers free and reallocate megabytes at every step. Returning them to the system costs more than the
  // solve.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  try {
    return filterbench::host::dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return dynamic_cast<const filterbench::host::BadInput*>(&error) != nullptr ? 2 : 1;
  }
}
