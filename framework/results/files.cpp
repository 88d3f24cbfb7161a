#include "files.hpp"

#include <bit>

#include "csv_writer.hpp"

namespace filterbench::host {
namespace {

void for_each_cell(const Results& results, auto visit) {
  for (std::size_t i = 0; i < results.outcomes.size(); ++i)
    visit(*results.plan.cells[i], results.outcomes[i]);
}

void write_summary(const Results& results, std::ostream& out) {
  CsvWriter csv(out);
  csv.row(results.plan.columns, "measure", "over", "mean", "stderr", "median", "n", "failed");
  for (const SummaryRow& row : results.summary)
    csv.row(row.labels, row.measure, row.over, row.mean, row.standard_error, row.median, row.count,
            row.failed);
}

void write_steps(const Results& results, std::ostream& out) {
  CsvWriter csv(out);
  csv.row(results.plan.columns, "measure", "step", "mean", "stderr");
  for_each_cell(results, [&](const Cell& cell, const Outcome& outcome) {
    for (std::size_t m = 0; m < cell.measures.size(); ++m) {
      const auto& steps = outcome.measures[m].steps;
      for (int k = 0; k < std::ssize(steps); ++k) {
        if (steps[k].count > 0)
          csv.row(cell.labels, cell.measures[m].name, k, steps[k].mean, steps[k].standard_error());
      }
    }
  });
}

void write_estimates(const Results& results, std::ostream& out) {
  CsvWriter csv(out);
  csv.row(results.plan.columns, "step", "time", "state", "mean", "sd");
  for_each_cell(results, [&](const Cell& cell, const Outcome& outcome) {
    for (const Trace& trace : outcome.traces) {
      const ConstBlock mean = trace.mean.block(), sd = trace.sd.block();
      for (int k = 0; k < mean.columns; ++k) {
        for (int i = 0; i < mean.rows; ++i)
          csv.row(cell.labels, k, trace.times[k], cell.states[i], mean(i, k), sd(i, k));
      }
    }
  });
}

void write_gains(const Results& results, std::ostream& out) {
  CsvWriter csv(out);
  csv.row(results.plan.columns, "index", "axis", "x", "estimate", "exact");
  for_each_cell(results, [&](const Cell& cell, const Outcome& outcome) {
    if (!outcome.gains) return;
    const ConstBlock x = outcome.gains->x.block(), estimate = outcome.gains->estimate.block(),
                     exact = outcome.gains->exact.block();
    for (int i = 0; i < x.columns; ++i) {
      for (int axis = 0; axis < x.rows; ++axis)
        csv.row(cell.labels, i, axis, x(axis, i), estimate(axis, i), exact(axis, i));
    }
  });
}

void write_timing(const Results& results, std::ostream& out) {
  CsvWriter csv(out);
  std::vector<std::string> parts = results.plan.parts;
  for (std::string& part : parts) part += "_seconds";
  csv.row(results.plan.columns, "cpu_seconds", parts);
  for_each_cell(results, [&](const Cell& cell, const Outcome& outcome) {
    csv.row(cell.labels, outcome.cpu_seconds, outcome.part_seconds);
  });
}

/// NumPy's format 1.0: a row for each row of the summary, and a column for each episode.
void write_scores(const Results& results, std::ostream& out) {
  static_assert(std::endian::native == std::endian::little);
  const auto rows = scores_by_row(results.plan, results.outcomes);
  const std::string shape = fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {})}}",
                                        rows.size(), rows.empty() ? 0 : rows[0]->size());
  out << std::string_view("\x93NUMPY\x01\x00\x76\x00", 10) << fmt::format("{:<117}\n", shape);
  for (const auto* row : rows)
    out.write(reinterpret_cast<const char*>(row->data()),
              static_cast<std::streamsize>(row->size() * sizeof(double)));
}

}  // namespace

bool Results::cell_failed(std::size_t cell) const {
  const auto all_failed = [](const Scores& scores) {
    return std::ranges::all_of(scores.final, [](double score) { return std::isnan(score); });
  };
  return std::ranges::any_of(outcomes[cell].measures, all_failed);
}

void write_results(const Results& results, ResultFolder& folder) {
  const auto write = [&](const std::string& name, auto writer) {
    folder.write(name, [&](std::ostream& out) { writer(results, out); });
  };
  const bool of_filters = results.plan.overs.size() > 1;
  write("summary.csv", write_summary);
  write("timing.csv", write_timing);
  write("scores.npy", write_scores);
  if (of_filters) write("steps.csv", write_steps);
  if (of_filters) write("traces.jsonl", write_traces);
  if (results.plan.recorded) write("estimates.csv", write_estimates);
  if (!of_filters) write("gains.csv", write_gains);
  folder.write("run.json", [&](std::ostream& out) {
    Json record = manifest(results);
    record["files"] = folder.names();
    out << record.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
  });
  folder.commit();
}

}  // namespace filterbench::host
