#include "dry_run.hpp"

#include <fmt/format.h>

#include <chrono>
#include <set>

#include "execute/forecast.hpp"
#include "report/tables.hpp"

namespace filterbench::host {
namespace {

/// Cells of one kind differ only in their parameters.
std::string kind_of_cell(const Cell& cell) {
  const auto name = [](const PluginSpec& spec) { return spec.entry->plugin.declaration.name + '/'; };
  if (const auto* work = std::get_if<FilterWork>(&cell.work)) {
    return name(work->testbed->spec) + name(work->filter) +
           (work->controller ? name(*work->controller) : "") + (cell.per_row ? "rows" : "") +
           std::to_string(work->free.size());
  }
  const auto* work = std::get_if<GainWork>(&cell.work);
  return work != nullptr ? name(*work->problem) + name(work->gain) + cell.labels[2] : cell_name(cell.labels);
}

/// The cell whose pilot stands for each. The first of each kind has its own, and so do others, ever closer
/// together, while there is time.
std::vector<std::size_t> fly_pilots(const Plan& plan, const std::function<void(std::size_t)>& fly) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(15);
  std::map<std::string, std::vector<std::size_t>> kinds;
  for (std::size_t c = 0; c < plan.cells.size(); ++c) kinds[kind_of_cell(*plan.cells[c])].push_back(c);
  std::set<std::size_t> flown;
  for (std::size_t stride = std::bit_ceil(plan.cells.size()); stride > 0; stride /= 2) {
    for (const auto& [kind, cells] : kinds) {
      for (std::size_t i = 0; i < cells.size(); i += stride) {
        if ((i == 0 || std::chrono::steady_clock::now() < deadline) && flown.insert(cells[i]).second)
          fly(cells[i]);
      }
    }
  }
  std::vector<std::size_t> stand_ins(plan.cells.size());
  for (const auto& [kind, cells] : kinds) {
    for (std::size_t latest = 0; const std::size_t c : cells)
      stand_ins[c] = latest = flown.contains(c) ? c : latest;
  }
  return stand_ins;
}

std::string format_megabytes(double megabytes) {
  return megabytes >= 1000 ? fmt::format("{:.1f} GB", megabytes / 1000)
                           : fmt::format("{:.{}f} MB", megabytes, megabytes < 10 ? 1 : 0);
}

bool needs_training(const Cell& cell) {
  return cell.training && cell.training->source == TrainingJob::Source::none_yet;
}

}  // namespace

void print_forecasts(const Plan& plan, const Resources& resources) {
  std::map<std::size_t, Forecast> runs, trainings;
  std::map<const TrainingJob*, Forecast> by_job;
  const std::vector<std::size_t> stand_ins = fly_pilots(plan, [&](std::size_t c) {
    const Cell& cell = *plan.cells[c];
    runs[c] = forecast(cell, resources.limits);
    if (!needs_training(cell)) return;
    if (!by_job.contains(cell.training.get()))
      by_job[cell.training.get()] = forecast(*cell.training, resources.limits);
    trainings[c] = by_job[cell.training.get()];
  });
  std::map<std::size_t, std::vector<std::shared_ptr<const Cell>>> candidates;
  for (const TuningGroup& group : plan.tuning_groups) candidates[group.cell] = group.candidates;

  Table table{"",
              {{plan.columns[0], plan.columns[1], plan.columns[2], plan.episodes_word(), "CPU time"}},
              3,
              "",
              true};
  if (!by_job.empty()) table.rows[0].emplace_back("training");
  table.rows[0].insert(table.rows[0].end(), {"memory", "disk", "note"});
  double total = 0, disk = 0;
  bool is_lower_bound = false;
  std::set<const TrainingJob*> counted;  // cells may share a policy
  for (std::size_t c = 0; c < plan.cells.size(); ++c) {
    const Cell& cell = *plan.cells[c];
    const Forecast &run = runs[stand_ins[c]], &training = trainings[stand_ins[c]];
    const auto is_new_job = [&](const auto& one) {
      return needs_training(*one) && counted.insert(one->training.get()).second;
    };
    const double jobs =
        (is_new_job(&cell) ? 1 : 0) + static_cast<double>(std::ranges::count_if(candidates[c], is_new_job));
    const double tuning = static_cast<double>(candidates[c].size()) * plan.tuning_episodes / cell.episodes;
    const double seconds = run.cpu_seconds * (1 + tuning),
                 own_disk = run.disk_megabytes + jobs * training.disk_megabytes;
    total += seconds + jobs * training.cpu_seconds, disk += own_disk;
    is_lower_bound = is_lower_bound || run.is_lower_bound || training.is_lower_bound;

    const auto time = [](const Forecast& of, double amount) {
      return amount > 0 ? (of.is_lower_bound ? "over " : "") + format_seconds(amount) : "";
    };
    Row& row = table.rows.emplace_back(cell.labels.begin(), cell.labels.end());
    row.insert(row.end(), {std::to_string(cell.episodes), time(run, seconds)});
    if (!by_job.empty()) row.push_back(time(training, jobs * training.cpu_seconds));
    const double memory = std::max(run.megabytes, training.megabytes);
    row.insert(row.end(),
               {memory > 0 ? format_megabytes(memory) : "", memory > 0 ? format_megabytes(own_disk) : "",
                !run.error.empty()        ? "will fail: " + run.error
                : !training.error.empty() ? "its training will fail: " + training.error
                : stand_ins[c] != c       ? "as one above"
                : tuning > 0              ? "with its tuning"
                : cell.is_to_be_fitted()  ? "with its fit"
                                          : ""});
  }
  fmt::print(
      "{}{} cells: {} {} of CPU time, or {} on {} cores, and {} on disk. The estimates come from the start "
      "of each cell and training.\n",
      as_terminal(table), plan.cells.size(), is_lower_bound ? "over" : "about", format_seconds(total),
      format_seconds(total / resources.threads), resources.threads, format_megabytes(disk));
}

}  // namespace filterbench::host
