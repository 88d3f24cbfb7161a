// traces.jsonl: a line for each traced episode of each cell. It is formatted directly, because a tree of JSON
// values would cost more than a short run.
#include <fmt/compile.h>

#include "files.hpp"

namespace filterbench::host {
namespace {

class TraceLine {
 public:
  TraceLine& operator<<(std::string_view text) { return line_.append(text), *this; }

  /// Writes [item(0), item(1), ...].
  void list(std::size_t count, auto item) {
    line_.push_back('[');
    for (std::size_t i = 0; i < count; ++i) {
      if (i > 0) line_.push_back(',');
      item(static_cast<int>(i));
    }
    line_.push_back(']');
  }

  void number(auto value) {
    std::isfinite(value) ? void(fmt::format_to(fmt::appender(line_), FMT_COMPILE("{}"), value))
                         : void(*this << "null");
  }

  void row(const double* values, std::size_t count) {
    list(count, [&](int i) { number(values[i]); });
  }

  void rows(const Matrix& matrix) {
    list(matrix.rows, [&](int i) { list(matrix.columns, [&](int j) { number(matrix(i, j)); }); });
  }

  void belief(const Snapshot& snapshot) {
    constexpr std::array forms{"mixture", "particles", "grid"};
    *this << fmt::format(R"({{"step":{},"form":"{}","weights":)", snapshot.step,
                         forms[static_cast<std::size_t>(snapshot.form)]);
    list(snapshot.weights.values.size(),
         [&](int i) { number(static_cast<float>(snapshot.weights.values[i])); });
    (*this << R"(,"x":)").rows(snapshot.places);
    if (snapshot.form == Form::mixture) (*this << R"(,"covariances":)").rows(snapshot.covariances);
    *this << "}";
  }

  void flush(std::ostream& out) {
    out.write(line_.data(), static_cast<std::streamsize>(line_.size()));
    line_.clear();
  }

 private:
  fmt::memory_buffer line_;
};

void add_trace(const Trace& trace, TraceLine& line) {
  const std::size_t steps = trace.steps.size();
  (line << R"(,"steps":)").list(steps, [&](int i) { line.number(trace.steps[i]); });
  (line << R"(,"times":)").row(trace.times.data(), steps);
  for (const auto& [name, buffer] : buffers_of(trace)) {
    const ConstBlock block = buffer->block();
    (line << ",\"" << name << "\":").list(block.rows, [&](int i) { line.row(block.row(i), steps); });
  }
  line << R"(,"paths":{)";
  for (const Path& path : trace.paths) {
    line << (&path == trace.paths.data() ? "" : ",") << Json(path.name).dump() << ":";
    line.list(2, [&](int axis) { line.row((axis == 0 ? path.x : path.y).data(), steps); });
  }
  (line << R"(},"beliefs":)").list(trace.beliefs.size(), [&](int i) { line.belief(trace.beliefs[i]); });
}

}  // namespace

std::string trace_opening(const Results& results, const Labels& labels, int episode) {
  std::string text = Json{
      {"version", results.version},
      {results.columns[0], labels[0]},
      {results.columns[1], labels[1]},
      {results.columns[2], labels[2]},
      {"episode",
       episode}}.dump();
  text.back() = ',';
  return text;
}

void write_traces(const Results& results, std::ostream& out) {
  TraceLine line;
  for (std::size_t i = 0; i < results.outcomes.size(); ++i) {
    const CellInfo& cell = results.cells[i];
    for (const Trace& trace : results.outcomes[i].traces) {
      line << trace_opening(results, cell.labels, trace.episode) << R"("states":)";
      line.list(trace.truth.block().rows, [&](int state) { line << Json(cell.states.names[state]).dump(); });
      add_trace(trace, line);
      (line << "}\n").flush(out);
    }
  }
}

}  // namespace filterbench::host
