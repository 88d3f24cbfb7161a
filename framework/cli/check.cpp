#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "commands.hpp"

#include "report/findings.hpp"
#include "results/scores_file.hpp"
#include "results/unfinished.hpp"

namespace filterbench::host {
namespace {

constexpr const char* check_usage = R"(usage: filterbench check BASELINE_DIR NEW_DIR [OPTIONS]

Compares two runs of one scenario, and exits with 1 if accuracy or speed has regressed.

  filterbench check results/localization runs/localization --only accuracy --junit gate.xml)";

Options check_options() {
  Options options("options");
  add_option<std::string>(options, "only", "WHAT", "accuracy or speed");
  add_option<double>(options, "tolerance", "X", "of accuracy: a fraction, or bits or nats (default: 0.01)");
  add_option<double>(options, "speed-tolerance", "X", "a fraction (default: 0.15)");
  add_option<std::string>(options, "markdown", "FILE", "also write a comment for a pull request");
  add_option<std::string>(options, "junit", "FILE", "also write JUnit XML");
  return options;
}

void note_changed_settings(const Results& baseline, const Results& now) {
  Words changed;
  for (const Json& change : Json::diff(baseline.resolved, now.resolved)) {
    const std::string pointer = change["path"];
    if (!pointer.starts_with("/expect") && pointer != "/description" && changed.size() < 8)
      changed.push_back(pointer);
  }
  if (!changed.empty()) fmt::print(stderr, "note: the scenarios differ at {}\n", fmt::join(changed, ", "));
}

}  // namespace

int check_command(const Words& words) {
  const auto line = parse_command(words, check_usage, check_options());
  if (!line) return 0;
  if (line->operands.size() != 2) throw BadInput(check_usage);
  const auto only = line->get<std::string>("only");
  if (line->has("only") && only != "accuracy" && only != "speed")
    throw BadInput("--only takes accuracy or speed");
  const double tolerance = line->amount("tolerance", 0.01, 1e9),
               speed_tolerance = line->amount("speed-tolerance", 0.15, 1e9);
  if (is_unfinished(line->operands[1]))
    throw BadInput(line->operands[1] +
                   ": its latest run has not finished, and its results are an earlier one's; run it again");
  const Results baseline = read_results(line->operands[0]), now = read_results(line->operands[1]);
  note_changed_settings(baseline, now);

  std::vector<Findings> checks;
  if (only != "speed") checks.push_back({"accuracy", check_accuracy(baseline, now, tolerance)});
  if (only != "accuracy") checks.push_back({"speed", check_speed(baseline, now, speed_tolerance)});
  const auto save = [&](const char* option, auto text) {
    if (!line->has(option)) return;
    const auto file = line->get<std::string>(option);
    if (!(std::ofstream(file) << text() << std::flush))
      throw BadInput(fmt::format("{}: cannot be written: {}", file, std::strerror(errno)));
  };
  save("markdown", [&] { return findings_as_markdown(checks, baseline.columns); });
  save("junit", [&] { return findings_as_junit(checks); });
  for (const Findings& findings : checks)
    fmt::print("{}", as_terminal(findings_table(findings, baseline.columns)));
  for (const Findings& findings : checks) fmt::print("{}\n", fmt::join(conclusion(findings), "\n"));
  return std::ranges::any_of(checks, [](const Findings& findings) { return findings.failures() > 0; }) ? 1
                                                                                                       : 0;
}

}  // namespace filterbench::host
