#include "tables.hpp"

#include <fmt/format.h>

#include <set>

namespace filterbench::host {
namespace {

Row label_cells(const Results& results, std::size_t cell) {
  const CellInfo& info = results.cells[cell];
  return {info.labels[0], info.labels[1] + (info.advantage.empty() ? "" : " *"),
          info.labels[2] + (info.ran_teacher ? " (teacher)" : "")};
}

std::string advantage_note(const Results& results) {
  const auto marked =
      std::ranges::find_if(results.cells, [](const CellInfo& cell) { return !cell.advantage.empty(); });
  return marked == results.cells.end() ? "" : "* " + marked->advantage;
}

/// The mean with its error, its failures and the sign of its mark.
std::string entry_for(const SummaryRow& row) {
  return estimate(row.mean, row.standard_error) + (!row.doubt.empty() ? " ?" : row.rests_on_few ? " !" : "");
}

/// Explains the signs that `entry_for` has given these rows.
std::string marks_note(const Results& results, const std::vector<const SummaryRow*>& rows) {
  std::set<std::string> notes;
  for (const SummaryRow* row : rows) {
    if (!row->doubt.empty()) notes.insert("? Unreliable: " + row->doubt + ".");
    if (row->doubt.empty() && row->rests_on_few)
      notes.insert(fmt::format("! Rests on a few {}, so the true error is larger.", results.episodes_word()));
  }
  for (const CellInfo& cell : results.cells) {
    if (!cell.shared_states.empty())
      notes.insert(fmt::format("On {} the beliefs are scored on {}, which every model has.", cell.labels[0],
                               first_names(cell.shared_states)));
  }
  if (const std::string note = advantage_note(results); !note.empty()) notes.insert(note);
  if (std::ranges::any_of(results.cells, &CellInfo::ran_teacher))
    notes.insert("(teacher) Training ended up worse than the teacher, which decided in the policy's place.");
  return fmt::to_string(fmt::join(notes, " "));
}

Row header(const Results& results, const Row& more) {
  Row row(results.columns.begin(), results.columns.end());
  row.insert(row.end(), more.begin(), more.end());
  return row;
}

void add_row(Table& table, Row labels, const Row& more) {
  labels.insert(labels.end(), more.begin(), more.end());
  table.rows.push_back(std::move(labels));
}

}  // namespace

std::string casualties(const SummaryRow& row) {
  Row counts;
  if (row.failed > 0) counts.push_back(fmt::format("{} failed", row.failed));
  if (row.diverged > 0) counts.push_back(fmt::format("{} diverged", row.diverged));
  if (!row.mark().empty()) counts.emplace_back(row.doubt.empty() ? "rests on few episodes" : "unreliable");
  return counts.empty() ? "" : fmt::format(" ({})", fmt::join(counts, ", "));
}

std::string objective_in_words(const Results& results) {
  const auto& [measure, over] = results.objective;
  return measure + (!results.of_filters() ? "" : over == "time" ? " over the steps" : " at the last step");
}

Table summary_table(const Results& results, const std::string& over) {
  const int episodes = results.episodes();
  Table table{!results.of_filters() ? "Gains"
              : over == "time"      ? "Averaged over the steps"
                                    : "At the last step",
              {header(results, {})},
              results.columns.size()};
  if (episodes > 1 && results.is_on_one_log()) {
    table.title += fmt::format(": for a random filter, mean ± standard error of {} replicates", episodes);
  } else if (episodes > 1) {
    table.title += results.shard
                       ? fmt::format(": mean ± standard error of this shard's {}", results.episodes_word())
                       : fmt::format(": mean ± standard error of {} {}", episodes, results.episodes_word());
  }
  const bool any_diverged =
      std::ranges::any_of(results.outcomes, [](const Outcome& outcome) { return outcome.diverged > 0; });
  if (any_diverged) table.rows[0].emplace_back("diverged"), ++table.text_columns;
  const auto& measures = results.cells[0].measures;
  if (over == "time" && (!results.of_filters() || std::ranges::all_of(measures, &Reported::cumulative)))
    return table;
  for (const Reported& measure : measures) {
    if (measure.has(over)) table.rows[0].push_back(measure.title());
  }
  std::vector<const SummaryRow*> shown;
  for (std::size_t c = 0; c < results.cells.size(); ++c) {
    if (results.outcomes[c].episodes == 0) continue;
    Row& line = table.rows.emplace_back(label_cells(results, c));
    if (any_diverged) line.push_back(std::to_string(results.outcomes[c].diverged));
    for (std::size_t m = 0; m < results.cells[c].measures.size(); ++m) {
      if (!measures[m].has(over)) continue;
      const SummaryRow& row = *shown.emplace_back(&results.row(c, m, over));
      line.push_back(entry_for(row) +
                     (row.failed > 0 && row.count > 0 ? fmt::format(" ({} failed)", row.failed) : ""));
    }
  }
  for (const auto& [labels, reason] : results.inapplicable)
    table.rows.emplace_back(labels.begin(), labels.end()).resize(table.rows[0].size(), "n/a");
  table.note = marks_note(results, shown);
  return table;
}

Table ranking_table(const Results& results, std::span<const Ranking> rankings) {
  const Reported& measure = results.cells[0].measures[results.objective_measure()];
  Table table{
      "Ranking by " + objective_in_words(results),
      {header(results, {"rank", measure.title(), "less the first", "95% interval", "failed", "diverged"})},
      results.columns.size(),
      fmt::format("Differences are paired by {}, and the intervals hold together for all pairs of one {}. ",
                  results.of_filters() ? "episode" : "trial", results.columns[0])};
  std::vector<const SummaryRow*> shown;
  for (const Ranking& ranking : rankings) {
    for (const Standing& standing : ranking.standings) {
      const SummaryRow& row = *shown.emplace_back(&results.objective_row(standing.cell));
      const double gap = standing.behind.mean, margin = standing.behind.margin(ranking.risk());
      const bool compared = &standing != ranking.standings.data() && standing.behind.pairs > 0;
      add_row(table, label_cells(results, standing.cell),
              {standing.rank == 0 ? "not ranked"
               : standing.place == Standing::clear
                   ? std::to_string(standing.rank)
                   : fmt::format("{} ({})", standing.rank, standing.place_in_words()),
               entry_for(row), compared ? rounded(gap, margin) : "",
               compared && margin > 0 ? interval_text(standing.behind.interval(ranking.risk())) : "",
               std::to_string(row.failed), std::to_string(row.diverged)});
    }
  }
  table.note += marks_note(results, shown);
  return table;
}

Table tuning_table(const Results& results) {
  Table table{fmt::format("Tuning by {}, on {}", objective_in_words(results),
                          results.recorded
                              ? "all episodes; each is scored with the candidate that is best on the others"
                              : "separate " + results.episodes_word()),
              {header(results, {"candidate", results.objective.measure, "failed", "chosen"})},
              results.columns.size() + 1};
  for (const TuningScore& tried : results.tuning_scores) {
    add_row(table, {tried.labels.begin(), tried.labels.end()},
            {tried.candidate, estimate(tried.mean, tried.standard_error), std::to_string(tried.failed),
             tried.chosen ? "yes" : ""});
  }
  return table;
}

Table fit_table(const Results& results) {
  Table table{"Fitted by maximum likelihood",
              {header(results, {"parameter", "estimate"})},
              results.columns.size() + 1,
              results.is_on_one_log() ? "The scores are of the log that was fitted, which flatters them."
                                      : "Each episode is scored with values that were fitted without it."};
  for (std::size_t c = 0; c < results.cells.size(); ++c) {
    for (const auto& [parameter, value, error, mark] : results.cells[c].fitted)
      add_row(table, label_cells(results, c),
              {parameter, mark.empty() ? estimate(value, error) : fmt::format("{:.4g} ({})", value, mark)});
  }
  return table;
}

Table timing_table(const Results& results) {
  Table table{fmt::format("CPU time per {}", results.of_filters() ? "episode" : "trial"),
              {header(results, results.parts)},
              results.columns.size()};
  const bool any_trained =
      std::ranges::any_of(results.cells, [](const CellInfo& cell) { return cell.training_seconds > 0; });
  if (any_trained) table.rows[0].emplace_back("training, in all");
  for (std::size_t c = 0; c < results.cells.size(); ++c) {
    Row& line = table.rows.emplace_back(label_cells(results, c));
    for (const double seconds : results.outcomes[c].part_seconds)
      line.push_back(seconds > 0 && results.outcomes[c].error.empty()
                         ? format_seconds(seconds / results.cells[c].episodes)
                         : "");
    if (const double seconds = results.cells[c].training_seconds; any_trained)
      line.push_back(seconds > 0 ? format_seconds(seconds) : "");
  }
  return table;
}

Table tally_table(const Results& results) {
  std::set<std::string> names;
  for (const Outcome& outcome : results.outcomes) {
    for (const auto& [name, total] : outcome.tallies) {
      if (total != 0) names.insert(name);
    }
  }
  Table table{"Counted per update", {header(results, {names.begin(), names.end()})}, results.columns.size()};
  for (std::size_t c = 0; c < results.cells.size() && !names.empty(); ++c) {
    const Outcome& outcome = results.outcomes[c];
    if (outcome.tallies.empty()) continue;
    Row& line = table.rows.emplace_back(label_cells(results, c));
    for (const std::string& name : names) {
      const auto found = outcome.tallies.find(name);
      line.push_back(found == outcome.tallies.end() ? ""
                                                    : fmt::format("{:.3g}", found->second / outcome.updates));
    }
  }
  return table;
}

Table failure_table(const Results& results) {
  Table table{
      "Failures", {header(results, {results.episodes_word(), "cause"})}, results.columns.size(), "", true};
  for (std::size_t c = 0; c < results.cells.size(); ++c) {
    const Outcome& outcome = results.outcomes[c];
    if (!outcome.error.empty()) add_row(table, label_cells(results, c), {"all", outcome.error});
    for (const auto& [cause, failure] : outcome.failures)
      add_row(
          table, label_cells(results, c),
          {std::to_string(failure.episodes), cause + (failure.detail.empty() ? "" : ": " + failure.detail)});
  }
  return table;
}

Table inapplicable_table(const Results& results) {
  Table table{"Not applicable", {header(results, {"reason"})}, results.columns.size(), "", true};
  for (const auto& [labels, reason] : results.inapplicable)
    add_row(table, {labels.begin(), labels.end()}, {reason});
  return table;
}

}  // namespace filterbench::host
