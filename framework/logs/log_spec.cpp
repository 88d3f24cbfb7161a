#include "log_spec.hpp"

#include <fmt/format.h>

#include <array>

#include "encoding.hpp"
#include "scenario/fields.hpp"

namespace filterbench::host {
namespace {

const std::vector<std::string> time_units{"nanoseconds", "microseconds", "milliseconds", "seconds", "minutes",
                                          "hours",       "days",         "weeks",        "years"};

/// 0 for a word that is no unit.
double seconds_in(const std::string& unit) {
  constexpr std::array<double, 10> seconds{1e-9, 1e-6, 1e-3, 1, 60, 3600, 86400, 7 * 86400, 365.25 * 86400};
  return seconds.at(std::ranges::find(time_units, unit) - time_units.begin());
}

std::vector<std::string> column_keys() {
  std::vector<std::string> keys{"time"};
  keys.insert(keys.end(), role_keys.begin(), role_keys.end());
  return keys;
}

/// One entry of "files", or "data" itself.
class FileKeys {
 public:
  FileKeys(const Json& own, Place place, const Json& defaults, Place defaults_place, Faults& faults)
      : own_(own),
        defaults_(defaults),
        place_(std::move(place)),
        defaults_place_(std::move(defaults_place)),
        faults_(faults) {}

  FileSpec read(double time_unit) {
    FileSpec file{text("file"), place_ / "file", text("encoding")};
    file.dialect = {text("decimal")[0], text("date_order"), time_unit};
    file.controls_stamped_at_end = text("controls_stamped") == "end";
    file.time = columns(value("time"), place_of("time"));
    for (CsvColumn& column : file.time) column.is_time = true, column.may_be_empty = false;
    read_stamps(file);
    for (const ColumnRole role : roles) read_series(role, file);
    if (!file.encoding.empty() && !is_encoding(file.encoding)) {
      faults_.add(place_of("encoding"),
                  R"(is not an encoding; name one as 'iconv --list' does, such as "UTF-16", )"
                  R"("ISO-8859-1" or "WINDOWS-1252")");
    }
    return file;
  }

 private:
  [[nodiscard]] Json value(const char* key) const { return own_.value(key, defaults_.value(key, Json())); }
  [[nodiscard]] Place place_of(const char* key) const {
    return (own_.contains(key) ? place_ : defaults_place_) / key;
  }
  [[nodiscard]] std::string text(const char* key) const {
    return value(key).is_string() ? value(key).get<std::string>() : "";
  }

  [[nodiscard]] std::vector<CsvColumn> columns(const Json& given, const Place& place) const {
    std::vector<CsvColumn> all;
    for (const Json& entry : given.is_object() ? Json::array({given}) : given) {
      if (entry.is_string()) {
        all.push_back({entry});
      } else if (entry.is_number_integer() && entry > 0) {
        all.push_back({.name = entry.dump(), .position = entry});
      } else {
        faults_.add(place, "must give columns by their names, or by their positions from 1, not as " +
                               excerpt(entry));
      }
    }
    return all;
  }

  void read_stamps(FileSpec& file) const {
    const Json stamps = value("stamps");
    for (const Json& unit : stamps) {
      if (file.dialect.stamps.emplace_back(seconds_in(unit)) == 0) {
        faults_.add(place_of("stamps"), fmt::format("{} is not a unit; choose from {}", excerpt(unit),
                                                    fmt::join(time_units, ", ")));
      }
    }
    if (!stamps.empty() && stamps.size() != file.time.size()) {
      faults_.add(place_of("stamps"),
                  fmt::format(R"(must give one unit for each column of "time", but gives {} for {})",
                              stamps.size(), file.time.size()));
    }
  }

  void read_series(ColumnRole role, FileSpec& file) const {
    const Json given = value(role_keys[role]);
    const Place place = place_of(role_keys[role]);
    const auto add = [&](const std::string& name, const Json& list, const Place& own_place) {
      if (list.empty() || (given.is_object() && name.empty()))
        return faults_.add(own_place, "needs a name and at least one column");
      file.series.push_back({role, name, columns(list, own_place), own_place});
      for (CsvColumn& column : file.series.back().columns)
        column.may_be_empty = role == observation_role || role == truth_role;
    };
    if (given.is_object()) {
      for (const auto& [name, list] : given.items()) add(name, list, place / name);
    } else if (role == truth_role && !given.is_null()) {
      faults_.add(place,
                  R"(must map states to columns, as in {"x1": "level", "q": ["qw", "qx", "qy", "qz"]})");
    } else if (!given.empty()) {
      add("", given, place);
    }
  }

  const Json &own_, &defaults_;
  Place place_, defaults_place_;
  Faults& faults_;
};

void check_files(const LogSpec& log, bool has_list, const Place& place, Faults& faults) {
  std::array<int, roles.size()> counts{};
  for (const FileSpec& file : log.files) {
    for (const SeriesSpec& series : file.series) ++counts[series.role];
  }
  for (std::size_t f = 0; f < log.files.size(); ++f) {
    const FileSpec& file = log.files[f];
    const Place own = has_list ? place / "files" / f : place;
    if (file.name.empty() && (has_list || log.episodes.empty()))
      faults.add(own / "file", "is missing; give a string (the CSV file)");
    if (log.files.size() > 1 && file.time.empty())
      faults.add(own / "time", "is missing; several files are joined by their times, so name its column");
    if (has_list && file.series.empty())
      faults.add(own, R"(names no column to read; give "observations", "controls", "known" or "truth")");
    for (const SeriesSpec& series : file.series) {
      if (series.name.empty() && counts[series.role] > 1) {
        faults.add(series.place,
                   R"(must say which column is which, as in {"gx": "east"}, since several files have some)");
      }
    }
  }
  if (counts[observation_role] == 0)
    faults.add(place / "observations", "is missing; give a list of columns, one for each channel");
}

}  // namespace

std::vector<Parameter> file_parameters() {
  return {{"file", Type::text, optional, "The CSV file"},
          {"stamps", Type::texts, optional,
           "The unit of each column of numeric times, from nanoseconds to years"},
          {"controls_stamped", Type::text, R"("start")",
           "Whether a row's time is the start or the end of the interval that its controls cover",
           one_of({"start", "end"})},
          {"encoding", Type::text, optional, "As iconv names it, if it is not UTF-8"},
          {"decimal", Type::text, optional, "The decimal mark, where it is ambiguous", one_of({".", ","})},
          {"date_order", Type::text, optional, "The order within a date, where it is ambiguous",
           one_of({"dmy", "mdy", "ymd"})}};
}

std::vector<Parameter> log_parameters() {
  std::vector<Parameter> all = file_parameters();
  all.insert(all.end(), {{"episodes", Type::texts, optional,
                          "Patterns that match a folder for each episode, or its only file"},
                         {"time_unit", Type::text, R"("seconds")",
                          "The model's unit of time, for dates and stamps", one_of(time_units)}});
  return all;
}

std::optional<LogSpec> read_log_spec(const Json& data, const Place& place, Faults& faults) {
  const int before = faults.count();
  std::vector<std::string> other_keys = column_keys();
  other_keys.emplace_back("files");
  const Json fields = check_fields(data, place, log_parameters(), other_keys, faults);
  const Json list = data.contains("files") ? data["files"] : Json();
  if (!list.is_null() && (!list.is_array() || list.empty()))
    faults.add(place / "files",
               R"(must be a list of objects, as in [{"file": "gnss.csv", "observations": ...}])");
  for (std::size_t f = 0; list.is_array() && f < list.size(); ++f)
    check_fields(list[f], place / "files" / f, file_parameters(), column_keys(), faults);
  if (faults.count() > before) return std::nullopt;

  LogSpec log{{}, {}, fields["time_unit"], data.contains("time_unit")};
  for (const Json& pattern : fields["episodes"]) log.episodes.push_back(pattern);
  const double unit = seconds_in(log.time_unit);
  if (list.is_null()) log.files.push_back(FileKeys(data, place, data, place, faults).read(unit));
  for (std::size_t f = 0; f < list.size(); ++f)
    log.files.push_back(FileKeys(list[f], place / "files" / f, data, place, faults).read(unit));
  if (faults.count() == before) check_files(log, !list.is_null(), place, faults);
  return faults.count() == before ? std::optional(std::move(log)) : std::nullopt;
}

}  // namespace filterbench::host
