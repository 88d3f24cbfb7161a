#include "recording.hpp"

#include <fmt/format.h>

#include <cmath>

#include "csv.hpp"
#include "fields.hpp"

namespace filterbench::host {
namespace {

/// Hands out a table's columns in the order in which they were asked for.
class ColumnQueue {
 public:
  ColumnQueue(const std::filesystem::path& file, const std::vector<CsvColumn>& wanted,
              const CsvDialect& dialect)
      : file_(file.string()), wanted_(wanted), table_(read_csv(file, wanted, dialect)) {}

  [[nodiscard]] int rows() const { return static_cast<int>(table_.lines.size()); }

  /// The first `filled_rows` cells must hold numbers.
  Recording::Column take(int filled_rows) {
    for (int row = 0; row < filled_rows; ++row) {
      if (std::isnan(table_.columns[next_][row]))
        fail(row, fmt::format("column '{}' is empty, but every step needs it", wanted_[next_].name));
    }
    return std::move(table_.columns[next_++]);
  }

  [[noreturn]] void fail(int row, const std::string& problem) const {
    throw BadInput(fmt::format("{}, line {}: {}", file_, table_.lines[row], problem));
  }

 private:
  std::string file_;
  const std::vector<CsvColumn>& wanted_;
  CsvTable table_;
  std::size_t next_ = 0;
};

const std::map<std::string, double> seconds_in{{"milliseconds", 1e-3}, {"seconds", 1},
                                               {"minutes", 60},        {"hours", 3600},
                                               {"days", 86400},        {"years", 365.25 * 86400}};

CsvDialect dialect_of(const Json& fields) {
  const auto text = [&](const char* key) {
    return fields[key].is_null() ? "" : fields[key].get<std::string>();
  };
  return {text("decimal")[0], text("date_order"), seconds_in.at(text("time_unit"))};
}

Recording read_log(const Json& fields, const Json& truth, const std::filesystem::path& folder) {
  std::vector<CsvColumn> wanted;
  for (const std::string_view key : {"time", "observations", "controls", "known"}) {
    for (const Json& name : fields[key]) wanted.push_back({name, key == "observations", key == "time"});
  }
  for (const Json& name : truth) wanted.push_back({name});
  ColumnQueue columns(folder / fields["file"].get<std::string>(), wanted, dialect_of(fields));

  Recording log;
  log.rows = columns.rows();
  const auto take_all = [&](const char* key, int filled_rows) {
    std::vector<Recording::Column> taken(fields[key].size());
    for (auto& column : taken) column = columns.take(filled_rows);
    return taken;
  };
  if (!fields["time"].is_null()) log.times = columns.take(log.rows);
  for (std::size_t i = 1; i < fields["time"].size(); ++i) columns.take(0);
  if (const auto early = std::ranges::is_sorted_until(log.times); early != log.times.end()) {
    columns.fail(static_cast<int>(early - log.times.begin()),
                 fmt::format("time goes back from {} to {}; sort the rows by time", early[-1], *early));
  }
  log.observations = take_all("observations", 0);
  log.controls = take_all("controls", log.rows - 1);  // the last row moves nothing
  log.known = take_all("known", log.rows - 1);
  const auto is_empty = [](const Recording::Column& column) {
    return std::ranges::all_of(column, [](double value) { return std::isnan(value); });
  };
  if (std::ranges::all_of(log.observations, is_empty))
    columns.fail(0, "from here to the end no row holds an observation");
  for (const auto& [state, name] : truth.items()) {
    log.truth.emplace_back(state, columns.take(0));
    if (is_empty(log.truth.back().second)) {
      columns.fail(0, fmt::format("the truth in column {} is empty from here to the end", name.dump()));
    }
  }
  return log;
}

}  // namespace

std::vector<Parameter> recording_parameters() {
  return {{"file", Type::text, required, "the CSV file"},
          {"observations", Type::texts, required, "a column for each channel"},
          {"time", Type::texts, optional, "The column of times, or those of a date and a time of day"},
          {"controls", Type::texts, optional, "A column for each control"},
          {"known", Type::texts, optional, "A column for each known input"},
          {"decimal", Type::text, optional, "The decimal mark, where it is ambiguous", one_of({".", ","})},
          {"date_order", Type::text, optional, "The order within a date, where it is ambiguous",
           one_of({"dmy", "mdy", "ymd"})},
          {"time_unit", Type::text, R"("seconds")", "The model's unit of time, for timestamps",
           one_of({"milliseconds", "seconds", "minutes", "hours", "days", "years"})}};
}

std::optional<Recording> read_recording(const Json& data, const Place& place,
                                        const std::filesystem::path& folder, Faults& faults) {
  const int before = faults.count();
  const Json fields =
      check_fields(data, place, recording_parameters(), std::vector<std::string>{"truth"}, faults);
  const Json truth = data.contains("truth") ? data["truth"] : Json::object();
  if (!truth.is_object() || !std::all_of(truth.begin(), truth.end(), std::mem_fn(&Json::is_string))) {
    faults.add(place / "truth", R"(must map states to columns, as in {"x1": "level"})");
  }
  if (faults.count() > before) return std::nullopt;
  try {
    return read_log(fields, truth, folder);
  } catch (const BadInput& error) {
    faults.add(place / "file", error.what());
    return std::nullopt;
  }
}

}  // namespace filterbench::host
