#include "tables.hpp"

#include <fmt/format.h>

namespace filterbench::host {
namespace {

/// To the second digit of `error`.
std::string rounded(double value, double error) {
  if (!std::isfinite(error) || !(error > 1e-9 * abs(value))) return fmt::format("{:.7g}", value);
  const int decimals = 1 - static_cast<int>(std::floor(std::log10(error)));
  if (decimals < -4 || decimals > 7) return fmt::format("{:.{}e}", value, value == error ? 1 : 3);
  return fmt::format("{:.{}f}", value, std::max(decimals, 0));
}

std::string estimate(double mean, double error) {
  if (std::isnan(mean)) return "failed";
  return error > 1e-9 * abs(mean) ? rounded(mean, error) + " ± " + rounded(error, error) : rounded(mean, 0);
}

std::string interval(double mean, double margin) {
  return rounded(mean - margin, margin) + " to " + rounded(mean + margin, margin);
}

Row label_cells(const Results& results, std::size_t cell) {
  const CellInfo& info = results.cells[cell];
  return {info.labels[0], info.labels[1] + (info.advantage.empty() ? "" : " *"), info.labels[2]};
}

std::string advantage_note(const Results& results) {
  const auto marked =
      std::ranges::find_if(results.cells, [](const CellInfo& cell) { return !cell.advantage.empty(); });
  return marked == results.cells.end() ? "" : "* " + marked->advantage;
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

double seconds_per_episode(const Results& results, std::size_t cell) {
  return results.outcomes[cell].method_seconds() / results.cells[cell].episodes;
}

std::string named(const Results& results, const Standing& standing) {
  const CellInfo& cell = results.cells[standing.cell];
  return contender_name(results, standing.cell) +
         (cell.advantage.empty() ? "" : " (which " + cell.advantage + ")") +
         casualties(results.objective_row(standing.cell));
}

std::string lead_in_words(const Results& results, const League& league, const Standing& next) {
  if (next.fails_more || next.behind.pairs == 0)
    return fmt::format(" Next is {}, which fails more often.", named(results, next));
  const Reported& measure = results.cells[0].measures[results.objective_measure()];
  const double gap = abs(next.behind.mean), margin = next.behind.margin(league.risk());
  return fmt::format(" Next is {}, behind by {}{}{}.", named(results, next),
                     margin > 0 ? rounded(gap, margin) : fmt::format("{:.3g}", gap),
                     measure.unit.empty() ? "" : " " + measure.unit,
                     margin > 0 ? fmt::format(" (95% interval {})", interval(gap, margin)) : "");
}

}  // namespace

std::string format_seconds(double seconds) {
  if (seconds >= 600)
    return seconds >= 7200 ? fmt::format("{:.1f} h", seconds / 3600)
                           : fmt::format("{:.0f} min", seconds / 60);
  if (seconds >= 0.9995) return fmt::format("{:.3g} s", seconds);
  return seconds >= 0.9995e-3 ? fmt::format("{:.3g} ms", 1e3 * seconds)
                              : fmt::format("{:.3g} µs", 1e6 * seconds);
}

std::string casualties(const SummaryRow& row) {
  Row counts;
  if (row.failed > 0) counts.push_back(fmt::format("{} failed", row.failed));
  if (row.diverged > 0) counts.push_back(fmt::format("{} diverged", row.diverged));
  return counts.empty() ? "" : fmt::format(" ({})", fmt::join(counts, ", "));
}

std::string objective_in_words(const Results& results) {
  const auto& [measure, over] = results.objective;
  return measure + (!results.of_filters() ? ""
                    : over == "time"      ? " averaged over the steps"
                                          : " at the last step");
}

Table summary_table(const Results& results, const std::string& over) {
  const int episodes = results.cells[0].episodes;
  Table table{!results.of_filters() ? "Gains"
              : over == "time"      ? "Averaged over the steps"
                                    : "At the last step",
              {header(results, {})},
              results.columns.size(),
              advantage_note(results)};
  if (episodes > 1) {
    table.title += results.shard
                       ? fmt::format(": mean ± standard error of this shard's {}", results.episodes_word())
                       : fmt::format(": mean ± standard error of {} {}", episodes, results.episodes_word());
  }
  const bool any_diverged =
      std::ranges::any_of(results.outcomes, [](const Outcome& outcome) { return outcome.diverged > 0; });
  if (any_diverged) table.rows[0].emplace_back("diverged"), ++table.text_columns;
  for (const Reported& measure : results.cells[0].measures) table.rows[0].push_back(measure.title());
  for (std::size_t c = 0; c < results.cells.size(); ++c) {
    if (results.outcomes[c].episodes == 0) continue;
    Row& line = table.rows.emplace_back(label_cells(results, c));
    if (any_diverged) line.push_back(std::to_string(results.outcomes[c].diverged));
    for (std::size_t m = 0; m < results.cells[c].measures.size(); ++m) {
      const SummaryRow& row = results.row(c, m, over);
      line.push_back(estimate(row.mean, row.standard_error) +
                     (row.failed > 0 && row.count > 0 ? fmt::format(" ({} failed)", row.failed) : ""));
    }
  }
  return table;
}

Table ranking_table(const Results& results, std::span<const League> leagues) {
  const Reported& measure = results.cells[0].measures[results.objective_measure()];
  Table table{
      "Ranking by " + objective_in_words(results),
      {header(results, {"rank", measure.title(), "less the first", "95% interval", "failed", "diverged"})},
      results.columns.size(),
      fmt::format("Differences are paired by {}, and the intervals hold together for all pairs of one {}. {}",
                  results.of_filters() ? "episode" : "trial", results.columns[0], advantage_note(results))};
  for (const League& league : leagues) {
    for (const Standing& standing : league.standings) {
      const SummaryRow& row = results.objective_row(standing.cell);
      const double gap = standing.behind.mean, margin = standing.behind.margin(league.risk());
      const bool compared = &standing != league.standings.data() && standing.behind.pairs > 0;
      add_row(table, label_cells(results, standing.cell),
              {fmt::format("{}{}", standing.rank, standing.tied ? " (tie)" : ""),
               estimate(row.mean, row.standard_error), compared ? rounded(gap, margin) : "",
               compared && margin > 0 ? interval(gap, margin) : "", std::to_string(row.failed),
               std::to_string(row.diverged)});
    }
  }
  return table;
}

Table tuning_table(const Results& results) {
  Table table{
      fmt::format("Tuning by {}, on separate {}", objective_in_words(results), results.episodes_word()),
      {header(results, {"candidate", results.objective.measure, "failed", "chosen"})},
      results.columns.size() + 1};
  for (const Audition& tried : results.auditions) {
    add_row(table, {tried.labels.begin(), tried.labels.end()},
            {tried.candidate, estimate(tried.mean, tried.standard_error), std::to_string(tried.failed),
             tried.chosen ? "yes" : ""});
  }
  return table;
}

Table timing_table(const Results& results) {
  Table table{fmt::format("CPU time per {}", results.of_filters() ? "episode" : "trial"),
              {header(results, results.parts)},
              results.columns.size()};
  for (std::size_t c = 0; c < results.cells.size(); ++c) {
    Row& line = table.rows.emplace_back(label_cells(results, c));
    for (const double seconds : results.outcomes[c].part_seconds)
      line.push_back(seconds > 0 && results.outcomes[c].error.empty()
                         ? format_seconds(seconds / results.cells[c].episodes)
                         : "");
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
      add_row(table, label_cells(results, c), {std::to_string(failure.episodes), cause});
  }
  return table;
}

std::string answer_for(const Results& results, const League& league) {
  const auto& standings = league.standings;
  const SummaryRow& best = results.objective_row(standings[0].cell);
  if (best.count == 0) return fmt::format("On {}, every cell failed.", league.name);
  const auto leaders = static_cast<std::size_t>(std::ranges::count(standings, 1, &Standing::rank));
  Row names;
  for (std::size_t i = 0; i < std::min<std::size_t>(leaders, 4); ++i)
    names.push_back(named(results, standings[i]));
  if (leaders > names.size()) names.push_back(fmt::format("{} more", leaders - names.size()));
  const std::string last = names.back(), unit = results.cells[0].measures[results.objective_measure()].unit;
  names.pop_back();
  std::string text = fmt::format(
      "On {}, {}: {} is {}{}.", league.name,
      leaders > 1            ? fmt::format("{} and {} tie for first", fmt::join(names, ", "), last)
      : standings.size() > 1 ? last + (best.count > 1 ? " wins" : " scores best")
                             : last,
      objective_in_words(results), estimate(best.mean, best.standard_error), unit.empty() ? "" : " " + unit);
  if (leaders < standings.size()) text += lead_in_words(results, league, standings[leaders]);
  if (best.count == 1 && standings.size() > 1)
    text += " That is one run without error bars, so luck may have decided it.";

  const auto cost = [&](const Standing& of) { return seconds_per_episode(results, of.cell); };
  const Standing& cheapest = *std::ranges::min_element(
      standings.begin(), standings.begin() + std::ssize(std::span(standings).first(leaders)), {}, cost);
  text += fmt::format(" {} takes {} of CPU time per {}",
                      leaders > 1
                          ? "Of those tied, " + contender_name(results, cheapest.cell) + " is cheapest and"
                          : contender_name(results, cheapest.cell),
                      format_seconds(cost(cheapest)), results.of_filters() ? "episode" : "trial");
  return text + (leaders < standings.size() && !standings[leaders].fails_more
                     ? fmt::format("; {} takes {}.", contender_name(results, standings[leaders].cell),
                                   format_seconds(cost(standings[leaders])))
                     : ".");
}

}  // namespace filterbench::host
