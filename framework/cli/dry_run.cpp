#include "dry_run.hpp"

#include <fmt/format.h>

#include <chrono>

#include "execute/forecast.hpp"
#include "report/tables.hpp"

namespace filterbench::host {

void print_forecasts(const Plan& plan, const Resources& resources) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(15);
  std::map<std::size_t, double> tuning;  // in evaluations of the cell
  for (const TuningGroup& group : plan.tuning_groups)
    tuning[group.cell] = static_cast<double>(group.candidates.size()) * plan.tuning_episodes /
                         plan.cells[group.cell]->episodes;

  Table table{"",
              {{plan.columns[0], plan.columns[1], plan.columns[2], plan.episodes_word(), "CPU time", "memory",
                "note"}},
              3,
              "",
              true};
  double total = 0;
  std::size_t unknown = 0;
  for (std::size_t c = 0; c < plan.cells.size(); ++c) {
    const Cell& cell = *plan.cells[c];
    const Forecast cost = std::chrono::steady_clock::now() < deadline ? forecast(cell, resources.limits)
                                                                      : Forecast{.error = "not estimated"};
    const double seconds = cost.cpu_seconds * (1 + tuning[c]);
    const bool known = cost.error.empty(),
               trains = cell.training && cell.training->source == TrainingJob::Source::none_yet;
    total += seconds;
    unknown += known ? 0 : 1;
    table.rows.push_back({cell.labels[0], cell.labels[1], cell.labels[2], std::to_string(cell.episodes),
                          known ? format_seconds(seconds) : "",
                          known ? fmt::format("{:.0f} MB", cost.megabytes) : "",
                          !known          ? cost.error
                          : trains        ? "and its training"
                          : tuning[c] > 0 ? "with its tuning"
                                          : ""});
  }
  fmt::print(
      "{}{} cells: about {} of CPU time, or {} on {} cores{}. The estimates come from a few steps of each "
      "cell.\n",
      as_terminal(table), plan.cells.size(), format_seconds(total), format_seconds(total / resources.threads),
      resources.threads, unknown > 0 ? fmt::format(", without the {} that have no estimate", unknown) : "");
}

}  // namespace filterbench::host
