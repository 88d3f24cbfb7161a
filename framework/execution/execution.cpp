#include "execution.hpp"

#include <set>

#include "policies.hpp"
#include "process/draft.hpp"
#include "process/ledger.hpp"
#include "process/lock.hpp"

namespace filterbench::host {
namespace {

/// Each cell's blocks in this shard. Every shard comes to the same division without asking the others.
std::vector<Share> divide(const Plan& plan, bool preparation_is_shared) {
  const auto [index, count] = plan.shard.value_or(Shard{0, 1});
  std::vector<Share> shares;
  for (int cell = 0; cell < std::ssize(plan.cells); ++cell) shares.push_back({(index + cell) % count, count});
  if (preparation_is_shared) return shares;
  const auto give_whole = [&, own = index, all = count](std::size_t cell, std::size_t turn) {
    shares[cell] = static_cast<int>(turn % all) == own ? Share() : Share::none();
  };
  for (std::size_t i = 0; i < plan.contests.size(); ++i) give_whole(plan.contests[i].cell, i);
  std::map<const Lesson*, std::size_t> turns;
  for (const auto& lesson : plan.lessons) turns.emplace(lesson.get(), turns.size());
  for (std::size_t cell = 0; cell < plan.cells.size(); ++cell) {
    if (const auto turn = turns.find(plan.cells[cell]->lesson.get()); turn != turns.end())
      give_whole(cell, turn->second);
  }
  return shares;
}

void prepare_cells(Plan& plan, const std::vector<Share>& shares, const Venue& venue, Execution& execution) {
  const auto is_here = [&](std::size_t cell) { return shares[cell].first != Share::none().first; };
  std::set<const Lesson*> needed;
  for (std::size_t cell = 0; cell < plan.cells.size(); ++cell) {
    if (is_here(cell)) needed.insert(plan.cells[cell]->lesson.get());
  }
  std::vector<const Contest*> contests;
  for (const Contest& contest : plan.contests) {
    if (!is_here(contest.cell)) continue;
    contests.push_back(&contest);
    for (const auto& candidate : contest.candidates) needed.insert(candidate->lesson.get());
  }
  for (const auto& lesson : plan.lessons) {
    if (needed.contains(lesson.get())) execution.lessons.push_back(lesson.get());
  }
  if (contests.empty() && execution.lessons.empty()) return;

  const bool elsewhere =
      !venue.shared.empty() && weakly_canonical(venue.shared) != weakly_canonical(venue.out);
  const auto& folder = elsewhere ? venue.shared : venue.out;
  if (elsewhere) create_directories(folder);
  const auto lock = elsewhere ? lock_folder(folder, true) : std::nullopt;
  std::vector<std::filesystem::path> policy_folders;
  if (elsewhere) {
    discard_draft_of(folder / training_times_name);
    for (const char* name : {"earlier", "policies"}) discard_drafts_under(folder / name);
    policy_folders.push_back(folder);
  }
  if (!venue.out.empty()) policy_folders.push_back(venue.out);
  provide_policies(execution.lessons, policy_folders, venue.resources, venue.listener);
  auto store =
      folder.empty() ? std::nullopt : std::optional(Store(folder, elsewhere ? Store::resume : venue.reuse));
  const Listener listener = [&](double fraction, const std::string& activity) {
    if (venue.listener) venue.listener(fraction, "tuning " + activity);
  };
  execution.auditions = hold_contests(plan, contests, venue.resources, store ? &*store : nullptr, listener);
}

}  // namespace

Execution execute(Plan& plan, const Venue& venue) {
  Execution execution;
  const std::vector<Share> shares = divide(plan, !venue.shared.empty());
  prepare_cells(plan, shares, venue, execution);
  std::vector<Task> tasks;
  for (const auto& cell : plan.cells) {
    tasks.push_back({cell.get(), Phase::evaluation, cell->episodes, shares[tasks.size()]});
    execution.journals.push_back(tasks.back().identity());
  }
  auto store = venue.out.empty() ? std::nullopt : std::optional(Store(venue.out, venue.reuse));
  execution.outcomes = run_tasks(plan, tasks, venue.resources, store ? &*store : nullptr, venue.listener);
  return execution;
}

}  // namespace filterbench::host
