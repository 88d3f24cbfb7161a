// traces.jsonl: a line for each traced episode of each cell.
#include "files.hpp"
#include "filterbench/algebra/maths.hpp"

namespace filterbench::host {
namespace {

constexpr int most_steps = 2000;

/// A list for each row, with the chosen columns.
Json rows_of(ConstBlock block, const std::vector<int>& columns) {
  Json rows = Json::array();
  for (int i = 0; i < block.rows; ++i) {
    Json& row = rows.emplace_back(Json::array());
    for (const int column : columns) row.push_back(block(i, column));
  }
  return rows;
}

Json rows_of(const Matrix& matrix) {
  Json rows = Json::array();
  for (auto row = matrix.values.begin(); row != matrix.values.end(); row += matrix.columns)
    rows.push_back(std::vector(row, row + matrix.columns));
  return rows;
}

Json to_json(const Snapshot& belief) {
  constexpr std::array forms{"mixture", "particles", "grid"};
  Json json{{"step", belief.step},
            {"form", forms[static_cast<std::size_t>(belief.form)]},
            {"weights", belief.weights.values},
            {"x", rows_of(belief.places)}};
  if (belief.form == Form::mixture) json["covariances"] = rows_of(belief.covariances);
  return json;
}

void add_trace(const Trace& trace, Json& line) {
  const auto last = static_cast<int>(trace.times.size()) - 1;
  std::vector<int> steps;
  for (int k = 0; k < last; k += (last + most_steps - 1) / most_steps) steps.push_back(k);
  steps.push_back(last);
  const auto at_steps = [&](const std::vector<double>& values) {
    return rows_of(ConstBlock{values.data(), 1, last + 1}, steps)[0];
  };

  line["episode"] = trace.episode;
  line["steps"] = steps;
  line["times"] = at_steps(trace.times);
  for (const auto& [name, buffer] : {std::pair{"truth", &trace.truth},
                                     {"observations", &trace.observations},
                                     {"controls", &trace.controls},
                                     {"known", &trace.known},
                                     {"mean", &trace.mean},
                                     {"sd", &trace.sd}}) {
    line[name] = rows_of(buffer->block(), steps);
  }
  line["paths"] = Json::object();
  for (const Path& path : trace.paths) line["paths"][path.name] = {at_steps(path.x), at_steps(path.y)};
  for (const Snapshot& belief : trace.beliefs) line["beliefs"].push_back(to_json(belief));
}

}  // namespace

void write_traces(const Results& results, std::ostream& out) {
  for (std::size_t i = 0; i < results.outcomes.size(); ++i) {
    const Cell& cell = *results.plan.cells[i];
    for (const Trace& trace : results.outcomes[i].traces) {
      Json line{{"version", results_version}};
      for (std::size_t c = 0; c < cell.labels.size(); ++c) line[results.plan.columns[c]] = cell.labels[c];
      line["states"] = cell.states;
      add_trace(trace, line);
      out << line << '\n';
    }
  }
}

}  // namespace filterbench::host
