#include "fitting.hpp"

namespace filterbench::host {
namespace {

Cell fitted(Cell cell, const Outcome& outcome) {
  if (!outcome.fit) return {CellInfo(cell), BrokenWork{"its fit failed: " + outcome.error}};
  auto& work = std::get<FilterWork>(cell.work);
  std::vector<double> estimates;
  for (const FittedValue& value : outcome.fit->values) estimates.push_back(value.estimate);
  work.filter = with_values(work.filter, work.free, estimates);
  std::vector<PluginSpec> by_fold;
  for (const auto& values : outcome.fit->without_fold)
    by_fold.push_back(with_values(work.filter, work.free, values));
  for (int episode = 0; !by_fold.empty() && episode < cell.episodes; ++episode)
    work.filter_by_episode.push_back(by_fold[fold_of(episode)]);
  cell.fitted = outcome.fit->values;
  cell.training_seconds = outcome.cpu_seconds;
  return cell;
}

}  // namespace

Plan fit(const Plan& plan, std::span<const Cell* const> cells, const Resources& resources, Store* store,
         const Listener& listener) {
  std::vector<Task> tasks;
  for (const Cell* cell : cells) tasks.push_back({cell, Phase::fitting, 1});
  const std::vector<Outcome> outcomes = run_tasks(plan, tasks, resources, store, listener);
  std::map<const Cell*, std::shared_ptr<const Cell>> renewed;
  for (std::size_t i = 0; i < cells.size(); ++i)
    renewed[cells[i]] = std::make_shared<const Cell>(fitted(*cells[i], outcomes[i]));
  return plan.with_cells(renewed);
}

}  // namespace filterbench::host
