#include "execution.hpp"

#include <set>

#include "fitting.hpp"
#include "platform/atomic_file.hpp"
#include "platform/ledger.hpp"
#include "platform/lock.hpp"
#include "policies.hpp"

namespace filterbench::host {
namespace {

/// Each cell's blocks in this shard. Every shard comes to the same division without asking the others.
std::vector<Share> divide(const Plan& plan, bool preparation_is_shared) {
  const auto [index, count] = plan.shard.value_or(Shard{0, 1});
  std::vector<Share> shares;
  for (int cell = 0; cell < std::ssize(plan.cells); ++cell) shares.push_back({(index + cell) % count, count});
  if (preparation_is_shared) return shares;
  const auto give_whole = [&, own = index, all = count](std::size_t cell, std::size_t turn) {
    shares[cell] = std::cmp_equal(turn % all, own) ? Share() : Share::none();
  };
  for (std::size_t i = 0; i < plan.tuning_groups.size(); ++i) give_whole(plan.tuning_groups[i].cell, i);
  std::map<const TrainingJob*, std::size_t> turns;
  for (const auto& job : plan.training_jobs) turns.emplace(job.get(), turns.size());
  for (std::size_t cell = 0; cell < plan.cells.size(); ++cell) {
    if (const auto turn = turns.find(plan.cells[cell]->training.get()); turn != turns.end())
      give_whole(cell, turn->second);
    if (plan.cells[cell]->is_to_be_fitted()) give_whole(cell, cell);
  }
  return shares;
}

bool is_in_shard(const Share& share) { return share.first != Share::none().first; }

/// Those of this shard, with their candidates.
std::vector<const Cell*> cells_to_fit(const Plan& plan, const std::vector<Share>& shares) {
  std::vector<const Cell*> cells;
  const auto add = [&](std::size_t place, const Cell& cell) {
    if (is_in_shard(shares[place]) && cell.is_to_be_fitted()) cells.push_back(&cell);
  };
  for (std::size_t cell = 0; cell < plan.cells.size(); ++cell) {
    if (plan.cells[cell]->tuned.empty()) add(cell, *plan.cells[cell]);
  }
  for (const TuningGroup& group : plan.tuning_groups) {
    for (const auto& candidate : group.candidates) add(group.cell, *candidate);
  }
  return cells;
}

/// Trains, fits and tunes what the cells of this shard need.
TunedPlan prepare_cells(const Plan& plan, const std::vector<Share>& shares, const RunOptions& options) {
  const auto is_here = [&](std::size_t cell) { return is_in_shard(shares[cell]); };
  std::set<const TrainingJob*> needed;
  for (std::size_t cell = 0; cell < plan.cells.size(); ++cell) {
    if (is_here(cell)) needed.insert(plan.cells[cell]->training.get());
  }
  const auto groups_here = [&](const Plan& of) {
    std::vector<TuningGroup> groups = of.tuning_groups;
    std::erase_if(groups, [&](const TuningGroup& group) { return !is_here(group.cell); });
    return groups;
  };
  for (const TuningGroup& group : groups_here(plan)) {
    for (const auto& candidate : group.candidates) needed.insert(candidate->training.get());
  }
  std::vector<TrainingJob> jobs;
  for (const auto& job : plan.training_jobs) {
    if (needed.contains(job.get())) jobs.push_back(*job);
  }
  if (jobs.empty() && groups_here(plan).empty() && cells_to_fit(plan, shares).empty()) return {plan};

  const bool elsewhere =
      !options.shared.empty() && weakly_canonical(options.shared) != weakly_canonical(options.out);
  const auto& folder = elsewhere ? options.shared : options.out;
  if (elsewhere) create_directories(folder);
  const auto lock = elsewhere ? lock_folder(folder, true) : std::nullopt;
  std::vector<std::filesystem::path> policy_folders;
  if (elsewhere) {
    discard_draft_of(folder / training_times_name);
    for (const char* name : {"earlier", "policies"}) discard_drafts_under(folder / name);
    policy_folders.push_back(folder);
  }
  if (!options.out.empty()) policy_folders.push_back(options.out);
  const Plan trained = plan.with_policies(
      provide_policies(std::move(jobs), policy_folders, options.resources, options.listener));
  auto store =
      folder.empty() ? std::nullopt : std::optional(Store(folder, elsewhere ? Store::resume : options.reuse));
  const auto listener = [&](const char* stage) -> Listener {
    return [&options, stage](double fraction, const std::string& activity) {
      if (options.listener) options.listener(fraction, stage + activity);
    };
  };
  Store* kept = store ? &*store : nullptr;
  const Plan fitted =
      fit(trained, cells_to_fit(trained, shares), options.resources, kept, listener("fitting "));
  return tune(fitted, groups_here(fitted), options.resources, kept, listener("tuning "));
}

}  // namespace

Execution execute(const Plan& plan, const RunOptions& options) {
  const auto started = std::chrono::system_clock::now();
  const std::vector<Share> shares = divide(plan, !options.shared.empty());
  auto [prepared, tuning_scores] = prepare_cells(plan, shares, options);
  Execution execution{.plan = std::move(prepared),
                      .tuning_scores = std::move(tuning_scores),
                      .threads = options.resources.threads,
                      .started = started};
  std::vector<Task> tasks;
  for (const auto& cell : execution.plan.cells) {
    tasks.push_back({cell.get(), Phase::evaluation, cell->episodes, shares[tasks.size()]});
    execution.journals.push_back(tasks.back().identity());
  }
  auto store = options.out.empty() ? std::nullopt : std::optional(Store(options.out, options.reuse));
  execution.outcomes = run_tasks(plan, tasks, options.resources, store ? &*store : nullptr, options.listener);
  execution.ended = std::chrono::system_clock::now();
  return execution;
}

}  // namespace filterbench::host
