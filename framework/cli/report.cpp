#include "report/report.hpp"

#include <fmt/format.h>

#include "commands.hpp"
#include "report/figures.hpp"
#include "results/scores_file.hpp"
#include "results/unfinished.hpp"

namespace filterbench::host {
namespace {

constexpr const char* report_usage = R"(usage: filterbench report DIR

Writes report.html, figures/ and tables/ from the result files in DIR. The figures need gnuplot.

  filterbench report runs/localization)";

}  // namespace

int report_command(const Words& words) {
  const auto line = parse_command(words, report_usage, Options("options"));
  if (!line) return 0;
  if (line->operands.size() != 1) throw BadInput(report_usage);
  Results results = read_results(line->operands[0]);
  ResultFolder folder(line->operands[0]);
  if (is_unfinished(folder.path()))
    fmt::print(
        stderr,
        "note: the latest run into this folder has not finished; these are an earlier run's results\n");
  const auto rankings = rank_cells(results);
  read_details(folder.path(), cells_in_figures(results, rankings), results);
  if (const std::string obstacle = write_report(results, rankings, folder); !obstacle.empty())
    fmt::print(stderr, "note: {}\n", obstacle);
  fmt::print("{}\n", (folder.path() / "report.html").string());
  return 0;
}

}  // namespace filterbench::host
