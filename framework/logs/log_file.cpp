#include "log_file.hpp"

#include <fmt/format.h>

#include "csv_times.hpp"
#include "encoding.hpp"
#include "platform/quantile.hpp"

namespace filterbench::host {
namespace {

/// Bytes that are not UTF-8 do no harm in a column that is not read.
CsvTable parse_encoded(const std::string& path, const std::string& encoding,
                       const std::vector<CsvColumn>& wanted, const CsvDialect& dialect) {
  std::string bytes = read_bytes(path);
  if (!encoding.empty()) {
    const auto text = to_utf8(std::move(bytes), encoding);
    if (!text || text->contains('\0'))
      throw BadInput(fmt::format(R"({}: is not {} text; correct its "encoding")", path, encoding));
    return parse_csv(path, *text, wanted, dialect);
  }
  try {
    if (!bytes.contains('\0')) return parse_csv(path, bytes, wanted, dialect);
  } catch (const BadInput&) {
    if (to_utf8(std::move(bytes), "UTF-8")) throw;
  }
  throw BadInput(path + R"(: is not UTF-8 text; name its "encoding", such as "UTF-16" or "WINDOWS-1252")");
}

void check_order(const LogFile& file) {
  const std::vector<Instant>& times = file.times;
  if (const auto early = std::ranges::is_sorted_until(times); early != times.end()) {
    const auto unit = nanoseconds_in(file.spec->dialect.time_unit);
    const std::string how =
        file.time_kind == TimeKind::plain
            ? fmt::format("from {} to {}", static_cast<double>(early[-1]), static_cast<double>(*early))
            : fmt::format("by {:.6g}", static_cast<double>((early[-1] - *early) / unit));
    throw BadInput(
        file.at_row(early - times.begin(), fmt::format("time goes back {}; sort the rows by time", how)));
  }
  if (times.size() > 1 && times.front() == times.back()) {
    throw BadInput(file.at_row(
        1,
        R"(time never advances, from here to the end; write the times with all their digits, or leave out "time")"));
  }
}

/// Refuses plain numbers that are unlikely to be the model's time. `match_recording` compares them with its
/// dt.
void check_plain_times(const LogFile& file, bool names_time_unit) {
  const auto first = static_cast<double>(file.times[0]);
  if (first >= 1e11) {  // 1973 in milliseconds, or the year 5138 in seconds
    const char* unit = first < 1e14 ? "milliseconds" : first < 1e17 ? "microseconds" : "nanoseconds";
    throw BadInput(file.at_row(
        0,
        fmt::format(
            R"(the time {0:.0f} looks like {1} since 1970; give its unit beside "file", as in "stamps": "{1}")",
            first, unit)));
  }
  if (names_time_unit) {
    throw BadInput(file.at_row(
        0,
        R"(the times are numbers, and "time_unit" is the model's unit, not theirs; give theirs in "stamps", )"
        R"(or leave out "time_unit" to take them as they are)"));
  }
}

/// A receiver's 123559 is followed by 123600, a second later and not 41.
void check_for_clock_digits(const LogFile& file) {
  const auto is_clock = [](double time) {
    return time >= 0 && time < 240000 && std::fmod(time, 100) < 60 && std::fmod(time, 10000) < 6000;
  };
  if (!std::ranges::all_of(file.times, is_clock)) return;
  const std::vector<double> times(file.times.begin(), file.times.end());
  const double usual = usual_interval_of(times);
  const auto skips_to_next_minute = [&](double before, double after) {
    const double skipped = std::fmod(after, 10000) < 100 ? 4040 : 40;
    return std::floor(before / 100) < std::floor(after / 100) && after - before > skipped &&
           after - before - skipped < 2 * usual;
  };
  const auto skip = std::ranges::adjacent_find(times, skips_to_next_minute);
  if (usual > 10 || skip == times.end()) return;
  throw BadInput(file.at_row(
      skip + 1 - times.begin(),
      fmt::format(
          R"({} after {} looks like hours, minutes and seconds run together; write them as 12:36:00, or set "stamps" if they are a count)",
          skip[1], skip[0])));
}

}  // namespace

std::string LogFile::at_row(std::ptrdiff_t row, const std::string& problem) const {
  return at_line(path, lines[row], problem);
}

LogFile read_log_file(const std::filesystem::path& path, const FileSpec& spec, bool names_time_unit,
                      bool as_stamps) {
  std::vector<CsvColumn> wanted;
  for (const SeriesSpec& series : spec.series)
    wanted.insert(wanted.end(), series.columns.begin(), series.columns.end());
  wanted.insert(wanted.end(), spec.time.begin(), spec.time.end());
  CsvDialect dialect = spec.dialect;
  if (as_stamps) dialect.stamps = {dialect.time_unit};
  LogFile file{parse_encoded(path, spec.encoding, wanted, dialect), &spec, path};
  check_order(file);
  if (file.time_kind == TimeKind::plain && !file.times.empty()) {
    check_plain_times(file, names_time_unit);
    check_for_clock_digits(file);
  }
  return file;
}

double usual_interval_of(std::span<const double> times) {
  std::vector<double> intervals;
  intervals.reserve(times.size());
  for (std::size_t row = 1; row < times.size(); ++row) {
    if (times[row] > times[row - 1]) intervals.push_back(times[row] - times[row - 1]);
  }
  return intervals.empty() ? 0 : quantile_in(intervals, 0.5, Between::lower);
}

}  // namespace filterbench::host
