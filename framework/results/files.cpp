#include "files.hpp"

#include "csv_writer.hpp"
#include "manifest.hpp"
#include "scores_file.hpp"

namespace filterbench::host {
namespace {

/// In a larger ranking, each cell is compared only with the leader.
constexpr std::size_t most_cells_all_paired = 16;

Interval interval_of(const Difference& gap, double risk) {
  return gap.pairs > 1 ? gap.interval(risk) : Interval{not_a_number, not_a_number};
}

void for_each_cell(const Results& results, CsvWriter& csv, auto visit) {
  for (std::size_t i = 0; i < results.outcomes.size(); ++i) {
    csv.start_rows_with(results.cells[i].labels);
    visit(results.cells[i], results.outcomes[i]);
  }
}

void write_summary(const Results& results, CsvWriter& csv) {
  csv.row(results.columns, "measure", "over", "mean", "stderr", "median", "n", "failed", "diverged", "mark");
  for (const SummaryRow& row : results.summary) {
    csv.row(row.labels, row.measure, row.over, row.mean, row.standard_error, row.median, row.count,
            row.failed, row.diverged, row.mark());
  }
}

void write_steps(const Results& results, CsvWriter& csv) {
  csv.row(results.columns, "measure", "step", "mean", "stderr");
  for_each_cell(results, csv, [&](const CellInfo& cell, const Outcome& outcome) {
    for (std::size_t m = 0; m < cell.measures.size(); ++m) {
      csv.start_rows_with(cell.labels, cell.measures[m].name);
      const auto& steps = outcome.measures[m].steps;
      for (int k = 0; k < std::ssize(steps); ++k) {
        const auto [mean, standard_error] = cell.measures[m].estimate(steps[k]);
        if (steps[k].count > 0) csv.row(k, mean, standard_error);
      }
    }
  });
}

std::vector<CsvWriter::Cells> as_cells(std::span<const std::string> names) {
  std::vector<CsvWriter::Cells> cells;
  for (const std::string& name : names) cells.push_back({CsvWriter::opening(name)});
  return cells;
}

void write_estimates(const Results& results, CsvWriter& csv) {
  csv.row(results.columns, "episode", "step", "time", "state", "mean", "sd");
  for_each_cell(results, csv, [&](const CellInfo& cell, const Outcome& outcome) {
    const auto states = as_cells(cell.states.names);
    for (const Estimates& estimates : outcome.estimates) {
      const CsvWriter::Cells episode{CsvWriter::opening(cell.labels, estimates.episode)};
      for (int k = 0, steps = estimates.steps(); k < steps; ++k) {
        const double* values = estimates.at(k);
        csv.start_rows_with(episode, k, values[0]);
        for (int i = 0; i < estimates.states; ++i) csv.row(states[i], values[1 + 2 * i], values[2 + 2 * i]);
      }
    }
  });
}

void write_innovations(const Results& results, CsvWriter& csv) {
  csv.row(results.columns, "episode", "step", "time", "channel", "innovation", "sd");
  for_each_cell(results, csv, [&](const CellInfo& cell, const Outcome& outcome) {
    for (const Estimates& estimates : outcome.estimates) {
      const auto channels = as_cells(estimates.channels);
      const CsvWriter::Cells episode{CsvWriter::opening(cell.labels, estimates.episode)};
      for (int latest = -1; const auto& [step, channel, value, sd] : estimates.innovations) {
        if (std::exchange(latest, step) != step) csv.start_rows_with(episode, step, *estimates.at(step));
        csv.row(channels[channel], value, sd);
      }
    }
  });
}

void write_gains(const Results& results, CsvWriter& csv) {
  csv.row(results.columns, "index", "axis", "x", "estimate", "exact");
  for_each_cell(results, csv, [&](const CellInfo& /*cell*/, const Outcome& outcome) {
    if (!outcome.gains) return;
    const ConstBlock x = outcome.gains->x.block(), estimate = outcome.gains->estimate.block(),
                     exact = outcome.gains->exact.block();
    for (int i = 0; i < x.columns; ++i) {
      for (int axis = 0; axis < x.rows; ++axis)
        csv.row(i, axis, x(axis, i), estimate(axis, i), exact(axis, i));
    }
  });
}

void write_timing(const Results& results, CsvWriter& csv) {
  std::vector<std::string> parts = results.parts;
  for (std::string& part : parts) part += "_seconds";
  csv.row(results.columns, "cpu_seconds", parts, "reused", "training_seconds");
  for_each_cell(results, csv, [&](const CellInfo& cell, const Outcome& outcome) {
    csv.row(outcome.cpu_seconds, outcome.part_seconds, outcome.reused_episodes, cell.training_seconds);
  });
}

void write_tallies(const Results& results, CsvWriter& csv) {
  csv.row(results.columns, "tally", "total", "per_update");
  for_each_cell(results, csv, [&](const CellInfo& /*cell*/, const Outcome& outcome) {
    for (const auto& [name, total] : outcome.tallies) csv.row(name, total, total / outcome.updates);
  });
}

void write_fit(const Results& results, CsvWriter& csv) {
  csv.row(results.columns, "parameter", "estimate", "stderr", "mark");
  for_each_cell(results, csv, [&](const CellInfo& cell, const Outcome& /*outcome*/) {
    for (const FittedValue& value : cell.fitted)
      csv.row(value.parameter, value.estimate, value.standard_error, value.mark);
  });
}

void write_tuning(const Results& results, CsvWriter& csv) {
  csv.row(results.columns, "candidate", "measure", "over", "mean", "stderr", "n", "failed", "chosen");
  for (const TuningScore& tried : results.tuning_scores) {
    csv.row(tried.labels, tried.candidate, results.objective.measure, results.objective.over, tried.mean,
            tried.standard_error, tried.count, tried.failed, tried.chosen ? 1 : 0);
  }
}

void write_ranking(const Results& results, std::span<const Ranking> rankings, CsvWriter& csv) {
  csv.row(results.columns, "measure", "over", "rank", "tie", "mean", "stderr", "difference", "low", "high",
          "n", "failed", "diverged", "mark");
  for (const Ranking& ranking : rankings) {
    for (const Standing& standing : ranking.standings) {
      const SummaryRow& row = results.objective_row(standing.cell);
      const auto [low, high] = interval_of(standing.behind, ranking.risk());
      csv.row(row.labels, row.measure, row.over, standing.rank > 0 ? standing.rank : not_a_number,
              standing.place_in_words(), row.mean, row.standard_error, standing.behind.mean, low, high,
              row.count, row.failed, row.diverged, row.mark());
    }
  }
}

void write_pair(const Results& results, std::size_t cell, std::size_t other, double risk, CsvWriter& csv) {
  const Labels& versus = results.cells[other].labels;
  csv.start_rows_with(results.cells[cell].labels, versus[1], versus[2]);
  results.for_each_row(results.cells[cell], [&](std::size_t m, const std::string& over) {
    const Reported& measure = results.cells[cell].measures[m];
    const SummaryRow &own = results.row(cell, m, over), &others = results.row(other, m, over);
    const Difference gap = paired(measure, results.scores(cell, m, over), results.scores(other, m, over));
    const auto [low, high] = interval_of(gap, risk);
    const char* verdict = gap.pairs == 0                                ? ""
                          : !own.doubt.empty() || !others.doubt.empty() ? "undetermined"
                          : gap.sign(risk) != 0                         ? (gap.mean < 0 ? "lower" : "higher")
                          : gap.is_negligible(risk, measure.scale(others.mean)) ? "tie"
                                                                                : "undetermined";
    csv.row(measure.name, over, gap.mean, gap.standard_error, low, high, gap.pairs, verdict);
  });
}

void write_differences(const Results& results, std::span<const Ranking> rankings, CsvWriter& csv) {
  csv.row(results.columns, "versus_" + results.columns[1], "versus_" + results.columns[2], "measure", "over",
          "difference", "stderr", "low", "high", "n", "verdict");
  for (const Ranking& ranking : rankings) {
    const auto& standings = ranking.standings;
    for (std::size_t i = 1; i < standings.size(); ++i) {
      for (std::size_t j = 0; j < (standings.size() <= most_cells_all_paired ? i : 1); ++j)
        write_pair(results, standings[i].cell, standings[j].cell, ranking.risk(), csv);
    }
  }
}

}  // namespace

void write_results(const Results& results, std::span<const Ranking> rankings, ResultFolder& folder) {
  const auto write_csv = [&](const std::string& name, auto writer, const auto&... more) {
    folder.write(name, [&](std::ostream& out) {
      CsvWriter csv(out);
      writer(results, more..., csv);
    });
  };
  write_csv("summary.csv", write_summary);
  write_csv("timing.csv", write_timing);
  const bool per_row = std::ranges::any_of(results.cells, &CellInfo::per_row);
  if (results.of_filters() && per_row) write_csv("steps.csv", write_steps);
  if (results.recorded && per_row) write_csv("estimates.csv", write_estimates);
  if (results.recorded && per_row) write_csv("innovations.csv", write_innovations);
  if (!results.of_filters()) write_csv("gains.csv", write_gains);
  if (std::ranges::any_of(results.outcomes, [](const Outcome& outcome) { return !outcome.tallies.empty(); }))
    write_csv("tallies.csv", write_tallies);
  if (std::ranges::any_of(results.cells, [](const CellInfo& cell) { return !cell.fitted.empty(); }))
    write_csv("fit.csv", write_fit);
  if (!results.tuning_scores.empty()) write_csv("tuning.csv", write_tuning);
  if (!rankings.empty()) write_csv("ranking.csv", write_ranking, rankings);
  if (!rankings.empty()) write_csv("differences.csv", write_differences, rankings);
  if (results.of_filters())
    folder.write("traces.jsonl", [&](std::ostream& out) { write_traces(results, out); });
  std::string checksum;
  folder.write("scores.npy", [&](std::ostream& out) { checksum = write_scores(results, out); });
  folder.write("run.json", [&](std::ostream& out) { write_manifest(results, checksum, out); });
  folder.commit(ResultFolder::everything);
}

}  // namespace filterbench::host
