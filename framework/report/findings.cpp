#include "findings.hpp"

#include <fmt/format.h>

#include "tables.hpp"

namespace filterbench::host {
namespace {

std::string amount(const Finding& finding, double value, const char* sign) {
  if (std::isnan(value)) return "";
  if (finding.relative && abs(value) >= 100) return fmt::format("{:.3g}-fold", value + 1);
  return finding.relative ? fmt::format(fmt::runtime(fmt::format("{{:{}.1f}}%", sign)), 100 * value)
                          : fmt::format(fmt::runtime(fmt::format("{{:{}.2g}}", sign)), value);
}

std::string verdict_of(const Finding& finding) {
  constexpr std::array words{"ok", "improved", "REGRESSION", "cannot tell", "NOT COMPARABLE"};
  return words[finding.status] + (finding.note.empty() ? "" : ": " + finding.note);
}

std::string finding_in_words(const Finding& finding) {
  const std::string change = amount(finding, finding.change, "+");
  return fmt::format("{}: {}{}{}", cell_name(finding.cell), finding.subject,
                     change.empty() ? "" : " " + change, finding.note.empty() ? "" : ": " + finding.note);
}

}  // namespace

Table findings_table(const Findings& findings, const Labels& columns) {
  const bool of_speed = findings.name == "speed";
  Table table{
      of_speed ? "Speed: CPU time per episode; the change is corrected for the machine's own" : "Accuracy",
      {{columns[0], columns[1], columns[2], of_speed ? "part" : "measure", "baseline", "new", "change",
        "detectable", "verdict"}},
      4,
      "",
      true};
  const auto value = [&](double number) {
    return std::isnan(number) ? "" : of_speed ? format_seconds(number) : fmt::format("{:.5g}", number);
  };
  for (const Finding& finding : findings.all) {
    table.rows.push_back({finding.cell[0], finding.cell[1], finding.cell[2], finding.subject,
                          value(finding.baseline), value(finding.now), amount(finding, finding.change, "+"),
                          amount(finding, finding.detectable, ""), verdict_of(finding)});
  }
  return table;
}

std::vector<std::string> conclusion(const Findings& findings) {
  std::vector<std::string> lines{
      fmt::format("{} {}: {} regressed, {} improved, {} unchanged, {} cannot be told{}", findings.name,
                  findings.failures() > 0                                        ? "FAILS"
                  : findings.count(Finding::unknown) == std::ssize(findings.all) ? "is undecided"
                                                                                 : "passes",
                  findings.count(Finding::regressed), findings.count(Finding::improved),
                  findings.count(Finding::same), findings.count(Finding::unknown),
                  findings.count(Finding::incomparable) > 0
                      ? fmt::format(", {} not comparable", findings.count(Finding::incomparable))
                      : "")};
  for (const Finding& finding : findings.all) {
    if (finding.status == Finding::regressed) lines.push_back("regression in " + finding_in_words(finding));
    if (finding.is_suspect) lines.push_back("suspect, but not proven, in " + finding_in_words(finding));
    if (finding.status == Finding::incomparable)
      lines.push_back("not comparable in " + finding_in_words(finding));
  }
  return lines;
}

std::string findings_as_markdown(std::span<const Findings> checks, const Labels& columns) {
  std::string text = "## filterbench\n\n";
  for (const Findings& findings : checks) {
    const auto lines = conclusion(findings);
    text += fmt::format("**{}**\n\n", escape_markdown(lines[0]));
    for (const std::string& line : std::span(lines).subspan(1))
      text += fmt::format("- {}\n", escape_markdown(line));
    text += fmt::format("\n<details><summary>All {} comparisons</summary>\n\n{}</details>\n\n", findings.name,
                        as_markdown(findings_table(findings, columns)));
  }
  return text;
}

std::string findings_as_junit(std::span<const Findings> checks) {
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"filterbench\">\n";
  for (const Findings& findings : checks) {
    text +=
        fmt::format("<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" skipped=\"{}\">\n", findings.name,
                    findings.all.size(), findings.failures(), findings.count(Finding::unknown));
    for (const Finding& finding : findings.all) {
      const char* tag = finding.fails()                      ? "failure"
                        : finding.status == Finding::unknown ? "skipped"
                                                             : nullptr;
      text += fmt::format("<testcase classname=\"{}\" name=\"{}\">{}</testcase>\n",
                          escape_markup(cell_name(finding.cell)), escape_markup(finding.subject),
                          tag == nullptr ? ""
                                         : fmt::format("<{0} message=\"{1}\">{1}</{0}>", tag,
                                                       escape_markup(finding_in_words(finding))));
    }
    text += "</testsuite>\n";
  }
  return text + "</testsuites>\n";
}

}  // namespace filterbench::host
