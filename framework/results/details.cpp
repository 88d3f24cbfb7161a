#include "details.hpp"

#include <charconv>
#include <fstream>

#include "csv_writer.hpp"
#include "files.hpp"
#include "manifest.hpp"
#include "plan/policy_file.hpp"
#include "unfinished.hpp"

namespace filterbench::host {
namespace {

using NumberRow = std::array<double, 5>;

void require_shape(bool holds) {
  if (!holds) throw std::invalid_argument("its sizes do not agree");
}

void for_each_line(const std::filesystem::path& file, std::span<const std::string> openings, auto visit) {
  std::ifstream in(file);
  std::size_t latest = 0;  // rows come in runs
  for (std::string line; !openings.empty() && std::getline(in, line);) {
    for (std::size_t tried = 0; tried < openings.size(); ++tried, latest = (latest + 1) % openings.size()) {
      if (!line.starts_with(openings[latest])) continue;
      visit(latest, line);
      break;
    }
  }
}

/// The numbers that follow `opening` in the rows of a CSV file that start with it, for each opening.
std::vector<std::vector<NumberRow>> rows_after(const std::filesystem::path& file,
                                               std::span<const std::string> openings) {
  std::vector<std::vector<NumberRow>> all(openings.size());
  for_each_line(file, openings, [&](std::size_t opening, const std::string& line) {
    NumberRow& row = all[opening].emplace_back();
    row.fill(not_a_number);
    const char *at = line.data() + openings[opening].size(), *end = line.data() + line.size();
    for (double& number : row) {
      at = std::from_chars(at, end, number).ptr;
      if (at == end || *at != ',') break;
      ++at;
    }
  });
  return all;
}

void read_steps(const std::filesystem::path& file, std::span<const std::size_t> cells, Results& results) {
  std::vector<std::string> openings;
  for (const std::size_t c : cells) {
    for (const Reported& measure : results.cells[c].measures)
      openings.push_back(CsvWriter::opening(
          results.cells[c].labels, measure.stored_name.empty() ? measure.name : measure.stored_name));
  }
  const auto all = rows_after(file, openings);
  for (auto rows = all.begin(); const std::size_t c : cells) {
    for (std::size_t m = 0; m < results.cells[c].measures.size(); ++m) {
      const Reported& measure = results.cells[c].measures[m];
      std::vector<Tally>& steps = results.outcomes[c].measures[m].steps;
      for (const NumberRow& row : *rows++) {
        require_shape(row[0] >= 0 && row[0] <= results.cells[c].steps);
        steps.resize(std::max(steps.size(), static_cast<std::size_t>(row[0]) + 1));
        steps[static_cast<std::size_t>(row[0])] =
            measure.tally_of({measure.stored_factor * row[1], measure.stored_factor * row[2]},
                             results.row(c, m, "final").count);
      }
    }
  }
}

void read_gains(const std::filesystem::path& file, std::span<const std::size_t> cells, Results& results) {
  enum Column : std::uint8_t { index, axis, x, estimate, exact };
  std::vector<std::string> openings;
  for (const std::size_t c : cells) openings.push_back(CsvWriter::opening(results.cells[c].labels));
  const auto all = rows_after(file, openings);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto axes =
        static_cast<int>(std::ranges::count(all[i], 0.0, [](const NumberRow& row) { return row[index]; }));
    if (axes == 0) continue;
    const auto column = [&](Column which) {
      Buffer values(axes, static_cast<int>(all[i].size()) / axes);
      for (int r = 0; r < axes * values.block().columns; ++r)
        values.block()(r % axes, r / axes) = all[i][r][which];
      return values;
    };
    results.outcomes[cells[i]].gains = {column(x), column(estimate), column(exact)};
  }
}

std::vector<double> numbers_in(const Json& list, std::size_t count) {
  std::vector<double> numbers;
  for (const Json& entry : list) numbers.push_back(number_in(entry));
  require_shape(numbers.size() == count);
  return numbers;
}

Matrix matrix_in(const Json& rows, std::size_t columns) {
  for (const Json& row : rows) require_shape(row.size() == columns);
  Matrix matrix(static_cast<int>(rows.size()), static_cast<int>(columns));
  for (int i = 0; i < matrix.rows; ++i) {
    for (int j = 0; j < matrix.columns; ++j) matrix(i, j) = number_in(rows.at(i).at(j));
  }
  return matrix;
}

Snapshot snapshot_in(const Json& belief) {
  const std::size_t count = belief.at("weights").size();
  const Json& form = belief.at("form");
  Snapshot snapshot{belief.at("step"),
                    form == "mixture" ? Form::mixture
                    : form == "grid"  ? Form::grid
                                      : Form::particles,
                    matrix_in(Json::array({belief["weights"]}), count), matrix_in(belief.at("x"), count),
                    matrix_in(belief.value("covariances", Json::array()), count)};
  require_shape(snapshot.places.rows > 0 &&
                (snapshot.form != Form::mixture || snapshot.covariances.rows > 0));
  return snapshot;
}

Trace trace_in(const Json& json, int states) {
  Trace trace;
  trace.steps = json.at("steps").get<std::vector<int>>();
  const std::size_t count = trace.steps.size();
  trace.times = numbers_in(json.at("times"), count);
  for (const auto& [name, buffer] : buffers_of(trace)) {
    const Matrix values = matrix_in(json.at(name), count);
    const Block block = buffer->shape(values.rows, values.columns);
    for (int i = 0; i < block.rows; ++i) {
      for (int k = 0; k < block.columns; ++k) block(i, k) = values(i, k);
    }
  }
  for (const Buffer* of_states : {&trace.truth, &trace.mean, &trace.sd}) {
    const int rows = of_states->block().rows;
    require_shape(count > 0 && (rows == states || rows == std::min(states, Trace::most_rows)));
  }
  for (const auto& [name, path] : json.at("paths").items())
    trace.paths.push_back({name, numbers_in(path.at(0), count), numbers_in(path.at(1), count)});
  for (const Json& belief : json.at("beliefs")) trace.beliefs.push_back(snapshot_in(belief));
  return trace;
}

void read_first_traces(const std::filesystem::path& file, std::span<const std::size_t> cells,
                       Results& results) {
  std::vector<std::string> openings;
  for (const std::size_t c : cells) openings.push_back(trace_opening(results, results.cells[c].labels, 0));
  for_each_line(file, openings, [&](std::size_t i, const std::string& line) {
    Faults ignored;
    results.outcomes[cells[i]].traces = {
        trace_in(parse_within_limits(line, ignored), results.cells[cells[i]].states.size())};
  });
}

}  // namespace

void read_details(const std::filesystem::path& folder, const DetailedCells& cells, Results& results) {
  const auto read = [&](const char* name, auto reader, std::span<const std::size_t> chosen) {
    try {
      reader(folder / name, chosen, results);
    } catch (const std::exception& error) {
      throw BadInput(
          fmt::format("{}: is damaged ({}); run the scenario again", (folder / name).string(), error.what()));
    }
  };
  if (results.of_filters()) {
    read("steps.csv", read_steps, cells.curves);
    read("traces.jsonl", read_first_traces, cells.traces);
  } else {
    read("gains.csv", read_gains, cells.curves);
  }
  if (is_unfinished(folder)) return;  // the policies may be the later run's
  for (const std::string& file : policy_files(results)) {
    if (exists(folder / file)) results.policies[file] = read_policy(folder / file).policy;
  }
}

}  // namespace filterbench::host
