#include <fmt/format.h>

#include <malloc.h>

#include <csignal>
#include <cstdio>
#include <map>
#include <xsimd/config/xsimd_config.hpp>

#include "commands.hpp"
#include "scenario/faults.hpp"

namespace filterbench::host {
namespace {

constexpr const char* overview = R"(usage: filterbench COMMAND [OPTIONS]

  run SCENARIO --out DIR     run a scenario's matrix, print a table, write the result files and report
  list [KIND [NAME]]         show the plugins with their parameters, defaults and citations
  check BASELINE NEW         fail if accuracy or speed has regressed
  report DIR                 write report.html, figures and tables from the result files
  merge DIR... --out DIR     join the shards of one run
  export POLICY --out FILE   write a trained policy as a C function
  new KIND NAME --out DIR    write a working plugin project
  verify LIBRARY             check that a library's plugins behave as they must
  schema                     print the JSON Schema of scenarios

  filterbench run localization --out runs/localization
  filterbench new filter my-filter --out my-filter

'filterbench COMMAND --help' shows a command's options.
Exit status: 0 success; 1 a cell failed, an expectation was missed or a regression was found; 2 bad input.)";

int dispatch(const Words& words) {
  const std::map<std::string, int (*)(const Words&)> commands{
      {"run", run_command},       {"list", list_command},     {"check", check_command},
      {"report", report_command}, {"merge", merge_command},   {"new", new_command},
      {"verify", verify_command}, {"schema", schema_command}, {"export", export_command}};
  if (words.empty()) throw BadInput(overview);
  if (words[0] == "worker") return worker_command({words.begin() + 1, words.end()});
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

// For processor_check.cpp.
extern const bool built_for_avx2 = XSIMD_WITH_AVX2, built_for_avx512 = XSIMD_WITH_AVX512F;

int main(int argc, char** argv) {
  // Solvers free and reallocate megabytes at every step. Returning them to the system costs more than the
  // solve.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  std::signal(SIGXFSZ, SIG_IGN);  // so that a write past a quota fails with a message
  try {
    return filterbench::host::dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fputc('\n', stderr);
    return dynamic_cast<const filterbench::host::BadInput*>(&error) != nullptr ? 2 : 1;
  }
}
