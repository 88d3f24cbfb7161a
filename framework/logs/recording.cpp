#include "recording.hpp"

#include <fmt/format.h>

#include <cmath>

#include "csv.hpp"
#include "csv_records.hpp"
#include "platform/quantile.hpp"
#include "scenario/fields.hpp"

namespace filterbench::host {
namespace {

const std::vector<std::string> time_units{"nanoseconds", "microseconds", "milliseconds", "seconds", "minutes",
                                          "hours",       "days",         "weeks",        "years"};

double seconds_in(const std::string& unit) {
  constexpr std::array<double, 9> seconds{1e-9, 1e-6, 1e-3, 1, 60, 3600, 86400, 7 * 86400, 365.25 * 86400};
  return seconds.at(std::ranges::find(time_units, unit) - time_units.begin());
}

CsvDialect dialect_of(const Json& fields) {
  const auto text = [&](const char* key) {
    return fields[key].is_null() ? "" : fields[key].get<std::string>();
  };
  CsvDialect dialect{text("decimal")[0], text("date_order"), seconds_in(text("time_unit"))};
  for (const Json& unit : fields["stamps"]) dialect.stamps.push_back(seconds_in(unit));
  return dialect;
}

void check_stamps(const Json& fields, const Place& place, Faults& faults) {
  const Json& stamps = fields["stamps"];
  for (const Json& unit : stamps) {
    if (std::ranges::count(time_units, unit.get<std::string>()) == 0)
      faults.add(place,
                 fmt::format("{} is not a unit; choose from {}", excerpt(unit), fmt::join(time_units, ", ")));
  }
  if (!stamps.is_null() && stamps.size() != fields["time"].size()) {
    faults.add(place, fmt::format(R"(must give one unit for each column of "time", but gives {} for {})",
                                  stamps.size(), fields["time"].size()));
  }
}

/// Hands out a table's columns in the order in which they were asked for.
class ColumnQueue {
 public:
  ColumnQueue(const Recording& log, const std::vector<CsvColumn>& wanted,
              std::vector<Recording::Column> columns)
      : log_(log), wanted_(wanted), columns_(std::move(columns)) {}

  /// The first `filled_rows` cells must hold numbers.
  Recording::Column take(int filled_rows) {
    for (int row = 0; row < filled_rows; ++row) {
      if (std::isnan(columns_[next_][row])) {
        throw BadInput(log_.at_row(
            row, fmt::format("column '{}' is empty, but every step needs it", wanted_[next_].name)));
      }
    }
    return std::move(columns_[next_++]);
  }

 private:
  const Recording& log_;
  const std::vector<CsvColumn>& wanted_;
  std::vector<Recording::Column> columns_;
  std::size_t next_ = 0;
};

void check_order(const Recording& log) {
  if (const auto early = std::ranges::is_sorted_until(log.times); early != log.times.end()) {
    throw BadInput(
        log.at_row(early - log.times.begin(),
                   fmt::format("time goes back from {} to {}; sort the rows by time", early[-1], *early)));
  }
  if (log.times.size() > 1 && log.times.front() == log.times.back()) {
    throw BadInput(log.at_row(
        1,
        R"(time never advances, from here to the end; write the times with all their digits, or leave out "time")"));
  }
}

/// Refuses plain numbers that are unlikely to be the model's time. `match_recording` compares them with its
/// dt.
void check_plain_times(const Recording& log, bool has_time_unit) {
  const double first = log.times[0];
  if (first >= 1e11) {  // 1973 in milliseconds, or the year 5138 in seconds
    const char* unit = first < 1e14 ? "milliseconds" : first < 1e17 ? "microseconds" : "nanoseconds";
    throw BadInput(log.at_row(
        0,
        fmt::format(
            R"(the time {0:.0f} looks like {1} since 1970; give its unit beside "file", as in "stamps": "{1}")",
            first, unit)));
  }
  if (has_time_unit) {
    throw BadInput(log.at_row(
        0,
        R"(the times are numbers, and "time_unit" is the model's unit, not theirs; give theirs in "stamps", )"
        R"(or leave out "time_unit" to take them as they are)"));
  }
}

/// A receiver's 123559 is followed by 123600, a second later and not 41.
void check_for_clock_digits(const Recording& log) {
  const auto is_clock = [](double time) {
    return time >= 0 && time < 240000 && std::fmod(time, 100) < 60 && std::fmod(time, 10000) < 6000;
  };
  const auto skips_to_next_minute = [&](double before, double after) {
    const double skipped = std::fmod(after, 10000) < 100 ? 4040 : 40;
    return std::floor(before / 100) < std::floor(after / 100) && after - before > skipped &&
           after - before - skipped < 2 * log.usual_interval;
  };
  const auto skip = std::ranges::adjacent_find(log.times, skips_to_next_minute);
  if (log.usual_interval > 10 || skip == log.times.end() || !std::ranges::all_of(log.times, is_clock)) return;
  throw BadInput(log.at_row(
      skip + 1 - log.times.begin(),
      fmt::format(
          R"({} after {} looks like hours, minutes and seconds run together; write them as 12:36:00, or set "stamps" if they are a count)",
          skip[1], skip[0])));
}

double median_interval(const Recording::Column& times) {
  std::vector<double> intervals;
  intervals.reserve(times.size());
  for (std::size_t row = 1; row < times.size(); ++row) {
    if (times[row] > times[row - 1]) intervals.push_back(times[row] - times[row - 1]);
  }
  return intervals.empty() ? 0 : quantile_in(intervals, 0.5, Between::lower);
}

/// How many rows, over what span and at what usual interval.
std::string synopsis_of(const Recording& log, const Json& fields, int remarks) {
  const auto count = [](int number, const char* noun) {
    return fmt::format("{} {}{}", number, noun, number == 1 ? "" : "s");
  };
  std::string text = fmt::format("read {} of {}", count(log.rows, "row"), fields["file"].get<std::string>());
  if (log.times.empty()) text += ", without times, so one step of the model's dt each";
  if (log.usual_interval > 0) {
    const std::string unit = log.has_plain_times ? "" : " " + fields["time_unit"].get<std::string>();
    text += fmt::format(", over a span of {:.6g}{} from t = {:.12g}, at a usual interval of {:.6g}{}",
                        log.times.back() - log.times[0], unit, log.times[0], log.usual_interval, unit);
  }
  return remarks == 0 ? text : fmt::format("{}; skipped {}", text, count(remarks, "remark"));
}

Recording read_log(const Json& fields, const Json& truth, bool has_time_unit,
                   const std::filesystem::path& folder, std::vector<std::string>& notes) {
  std::vector<CsvColumn> wanted;
  for (const std::string_view key : {"time", "observations", "controls", "known"}) {
    for (const Json& name : fields[key]) wanted.push_back({name, key == "observations", key == "time"});
  }
  for (const Json& names : truth) {
    for (const Json& name : names) wanted.push_back({name});
  }

  Recording log;
  log.file = (folder / fields["file"].get<std::string>()).string();
  CsvTable table = read_csv(log.file, wanted, dialect_of(fields));
  log.lines = std::move(table.lines);
  log.rows = static_cast<int>(log.lines.size());
  log.has_plain_times = table.has_plain_times;

  ColumnQueue columns(log, wanted, std::move(table.columns));
  const auto take_all = [&](const char* key, int filled_rows) {
    std::vector<Recording::Column> taken(fields[key].size());
    for (auto& column : taken) column = columns.take(filled_rows);
    return taken;
  };
  if (!fields["time"].is_null()) log.times = columns.take(log.rows);
  for (std::size_t i = 1; i < fields["time"].size(); ++i) columns.take(0);
  check_order(log);
  if (log.has_plain_times) check_plain_times(log, has_time_unit);
  log.usual_interval = median_interval(log.times);
  if (log.has_plain_times) check_for_clock_digits(log);

  log.observations = take_all("observations", 0);
  log.controls = take_all("controls", log.rows - 1);  // the last row moves nothing
  log.known = take_all("known", log.rows - 1);
  const auto is_empty = [](const Recording::Column& column) {
    return std::ranges::all_of(column, [](double value) { return std::isnan(value); });
  };
  if (std::ranges::all_of(log.observations, is_empty))
    throw BadInput(log.at_row(0, "from here to the end no row holds an observation"));
  for (const auto& [state, names] : truth.items()) {
    auto& own = log.truth.emplace_back(state, std::vector<Recording::Column>()).second;
    for (const Json& name : names) {
      if (is_empty(own.emplace_back(columns.take(0))))
        throw BadInput(
            log.at_row(0, fmt::format("the truth in column {} is empty from here to the end", name.dump())));
    }
  }
  notes.push_back(synopsis_of(log, fields, table.remarks));
  notes.insert(notes.end(), table.notes.begin(), table.notes.end());
  return log;
}

}  // namespace

std::string Recording::at_row(std::ptrdiff_t row, const std::string& problem) const {
  return at_line(file, lines[row], problem);
}

std::vector<Parameter> recording_parameters() {
  return {{"file", Type::text, required, "the CSV file"},
          {"observations", Type::texts, required, "a column for each channel"},
          {"time", Type::texts, optional, "The column of times, or those that together make one"},
          {"stamps", Type::texts, optional,
           "The unit of each column of numeric times, from nanoseconds to years"},
          {"controls", Type::texts, optional, "A column for each control"},
          {"known", Type::texts, optional, "A column for each known input"},
          {"decimal", Type::text, optional, "The decimal mark, where it is ambiguous", one_of({".", ","})},
          {"date_order", Type::text, optional, "The order within a date, where it is ambiguous",
           one_of({"dmy", "mdy", "ymd"})},
          {"time_unit", Type::text, R"("seconds")", "The model's unit of time, for dates and stamps",
           one_of(time_units)}};
}

std::optional<Recording> read_recording(const Json& data, const Place& place,
                                        const std::filesystem::path& folder, Faults& faults) {
  const int before = faults.count();
  const Json fields =
      check_fields(data, place, recording_parameters(), std::vector<std::string>{"truth"}, faults);
  if (faults.count() == before) check_stamps(fields, place / "stamps", faults);
  const Json truth = data.contains("truth") ? data["truth"] : Json::object();
  const auto are_names = [](const Json& names) {
    return !names.empty() && !names.is_object() &&
           std::all_of(names.begin(), names.end(), std::mem_fn(&Json::is_string));
  };
  if (!truth.is_object() || !std::all_of(truth.begin(), truth.end(), are_names)) {
    faults.add(place / "truth",
               R"(must map states to columns, as in {"x1": "level", "q": ["qw", "qx", "qy", "qz"]})");
  }
  if (faults.count() > before) return std::nullopt;
  try {
    return read_log(fields, truth, data.contains("time_unit"), folder, faults.notes);
  } catch (const BadInput& error) {
    faults.add(place / "file", error.what());
    return std::nullopt;
  }
}

}  // namespace filterbench::host
