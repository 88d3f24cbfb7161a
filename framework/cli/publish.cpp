#include "publish.hpp"

#include <fmt/format.h>

#include "execute/policy_folder.hpp"
#include "report/answer.hpp"
#include "report/report.hpp"
#include "report/tables.hpp"
#include "results/files.hpp"

namespace filterbench::host {
namespace {

void print_results(const Results& results, std::span<const Ranking> rankings) {
  constexpr std::size_t most_printed_answers = 12;
  for (const Table& table : {summary_table(results, "final"), summary_table(results, "time"),
                             fit_table(results), tally_table(results), inapplicable_table(results)}) {
    if (table.rows.size() > 1) fmt::print("{}", as_terminal(table));
  }
  for (const CellInfo& cell : results.cells) {
    if (!cell.tuned.empty() && !results.shard)
      fmt::print("tuned {}: {}\n", cell_name(cell.labels), cell.tuned);
  }
  for (const Ranking& ranking : rankings.first(std::min(rankings.size(), most_printed_answers))) {
    if (ranking.standings.size() > 1) fmt::print("{}\n", answer_for(results, ranking));
  }
  if (!results.verdicts.empty())
    fmt::print("{} of {} expectations met\n", std::ranges::count_if(results.verdicts, &Verdict::met),
               results.verdicts.size());
  std::fflush(stdout);
}

/// Says what went wrong, and returns whether the run succeeded.
bool account_for(const Results& results) {
  bool success = true;
  for (std::size_t i = 0; i < results.outcomes.size(); ++i) {
    const Outcome& outcome = results.outcomes[i];
    const std::string cell = cell_name(results.cells[i].labels);
    for (const auto& [cause, failure] : outcome.failures) {
      fmt::print(stderr, "{}: {} in {} of {} episodes, first in episode {} at step {}{}{}\n", cell, cause,
                 failure.episodes, outcome.episodes, failure.first_episode, failure.first_step,
                 failure.detail.empty() ? "" : ": ", failure.detail);
    }
    if (const std::string cause = results.shard ? outcome.error : outcome.why_failed(); !cause.empty()) {
      fmt::print(stderr, "{} failed: {}\n", cell, cause);
      success = false;
    }
  }
  for (const Verdict& verdict : results.verdicts) {
    if (!verdict.met) fmt::print(stderr, "missed {}: {}\n", verdict.pointer, verdict.text);
  }
  return success && std::ranges::all_of(results.verdicts, &Verdict::met);
}

}  // namespace

void make_room(ResultFolder& folder, const Plan& plan) {
  for (const auto& job : plan.training_jobs) PolicyFolder(folder.path()).require_room(job->file());
  std::vector<CellInfo> possible = plan.infos();
  for (const TuningGroup& group : plan.tuning_groups) {
    for (const auto& candidate : group.candidates) possible.push_back(*candidate);
  }
  folder.protect_earlier_results(plan, possible);
}

int publish(const Results& results, ResultFolder& folder, bool with_report) {
  const auto rankings = results.shard ? std::vector<Ranking>() : rank_cells(results);
  write_results(results, rankings, folder);
  const std::string obstacle = with_report && !results.shard ? write_report(results, rankings, folder) : "";
  print_results(results, rankings);
  if (results.cells[0].measures.empty())
    fmt::print("the gains are in {}\n", (folder.path() / "gains.csv").string());
  if (!obstacle.empty()) fmt::print(stderr, "note: {}\n", obstacle);
  return account_for(results) ? 0 : 1;
}

}  // namespace filterbench::host
