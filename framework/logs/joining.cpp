#include "joining.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "csv_times.hpp"
#include "scenario/scenario.hpp"

namespace filterbench::host {
namespace {

/// A double holds every nanosecond only up to 2^53, which is 104 days.
constexpr Instant latest_kept_start = 100 * 86400e9;

bool is_blank(const Column& column) {
  return std::ranges::all_of(column, [](double value) { return std::isnan(value); });
}

/// As a clock shows them: whole ones and a fraction. Baselines hold a fingerprint of these very bits.
double seconds_of(Instant nanoseconds) {
  const Instant fraction = std::fmod(nanoseconds, 1e9L);
  return static_cast<double>((nanoseconds - fraction) / 1e9L) + static_cast<double>(fraction) / 1e9;
}

/// Each file's times in the model's unit. Dates, and stamps that start too late for a double, count from the
/// first step. That is subtracted before anything is rounded.
std::vector<Column> model_times(std::vector<LogFile>& files) {
  Instant first = std::numeric_limits<Instant>::infinity();
  bool has_dates = false;
  for (const LogFile& file : files) {
    if (file.spec->gives_steps() && !file.times.empty()) first = std::min(first, file.times[0]);
    has_dates = has_dates || file.time_kind == TimeKind::dates;
  }
  const bool is_plain = files[0].time_kind == TimeKind::plain;
  const Instant origin = !is_plain && (has_dates || std::abs(first) > latest_kept_start) ? first : 0;
  const Instant unit = is_plain ? 1 : nanoseconds_in(files[0].spec->dialect.time_unit);
  std::vector<Column> all;
  for (LogFile& file : files) {
    const std::vector<Instant> instants = std::move(file.times);
    std::ranges::transform(instants, all.emplace_back(instants.size()).begin(), [&](Instant instant) {
      return file.time_kind == TimeKind::dates ? seconds_of(instant - origin) / file.spec->dialect.time_unit
                                               : static_cast<double>((instant - origin) / unit);
    });
  }
  return all;
}

class Joiner {
 public:
  explicit Joiner(std::vector<LogFile> files) : files_(std::move(files)), times_(model_times(files_)) {}

  RecordedEpisode join() {
    for (std::size_t f = 0; f < files_.size(); ++f) {
      episode_.files.push_back({files_[f].path,
                                files_[f].lines,
                                {},
                                usual_interval_of(times_[f]),
                                !times_[f].empty() && files_[f].spec->dialect.stamps.empty() &&
                                    files_[f].time_kind != TimeKind::dates});
    }
    find_steps();
    for (std::size_t f = 0; f < files_.size(); ++f) {
      check_clock(f);
      take_series(f);
    }
    const auto observes = [](const LogSeries& series) {
      return series.role == observation_role && !std::ranges::all_of(series.columns, is_blank);
    };
    if (std::ranges::none_of(episode_.series, observes)) {
      const LogSeries& first = *std::ranges::find(episode_.series, observation_role, &LogSeries::role);
      throw BadInput(files_[first.file].at_row(0, "from here to the end no row holds an observation"));
    }
    return std::move(episode_);
  }

 private:
  /// Two programs that write the same time, such as 3 * 0.1 and 0.3, may differ in its last bits.
  [[nodiscard]] bool is_earlier(double one, double other) const {
    return other - one > std::min(0x1p-50 * std::abs(other), 0.25e-9 / files_[0].spec->dialect.time_unit);
  }

  /// A time that one file repeats is as many steps, so that no row is lost.
  void find_steps() {
    Column& steps = episode_.times;
    std::size_t rows = 0;
    for (std::size_t f = 0; f < files_.size(); ++f) {
      if (!files_[f].spec->gives_steps()) continue;
      Column joined;
      joined.reserve(steps.size() + times_[f].size());
      std::ranges::set_union(steps, times_[f], std::back_inserter(joined),
                             [&](double one, double other) { return is_earlier(one, other); });
      steps = std::move(joined);
      rows = std::max(steps.size(), files_[f].lines.size());
      if (rows > most_steps + 1U) {
        throw BadInput(fmt::format("{}: makes an episode of {} steps, and the limit is {}; split it",
                                   files_[f].path, rows - 1, most_steps));
      }
    }
    for (std::size_t k = 1; k < steps.size(); ++k) steps[k] = std::max(steps[k], steps[k - 1]);
    episode_.steps = static_cast<int>(rows) - 1;
    episode_.usual_interval =
        files_.size() == 1 ? episode_.files[0].usual_interval : usual_interval_of(steps);
    for (std::size_t f = 0; f < files_.size(); ++f) {
      if (!files_[f].spec->gives_steps() || files_[f].lines.size() == rows) continue;
      for (int step = 0; const double time : times_[f]) {
        while (step < episode_.steps && is_earlier(steps[step], time)) ++step;
        episode_.files[f].steps.push_back(std::min(step++, episode_.steps));
      }
    }
  }

  /// A file that lies further from the longest one than that lasts has another clock or unit.
  void check_clock(std::size_t f) const {
    const auto span = [](const Column& times) { return times.empty() ? 0 : times.back() - times[0]; };
    const std::size_t longest = std::ranges::max_element(times_, {}, span) - times_.begin();
    const Column &own = times_[f], &other = times_[longest];
    if (f == longest || span(other) == 0) return;
    if (std::max(own[0] - other.back(), other[0] - own.back()) <= span(other)) return;
    throw BadInput(files_[f].at_row(
        0,
        fmt::format(R"(its times run from {:.9g} to {:.9g}, but those of {} from {:.9g} to {:.9g}; put all )"
                    R"(files on one clock, and check the "stamps" or "date_order" of each)",
                    own[0], own.back(), files_[longest].path, other[0], other.back())));
  }

  void take_series(std::size_t f) {
    LogFile& file = files_[f];
    for (auto column = file.columns.begin(); const SeriesSpec& spec : file.spec->series) {
      LogSeries series{spec.role, spec.name, spec.place, {}};
      series.file = static_cast<int>(f);
      if (!file.spec->gives_steps()) series.times = times_[f];
      series.is_held =
          !episode_.files[f].steps.empty() && (spec.role == control_role || spec.role == known_role);
      for (const CsvColumn& wanted : spec.columns) {
        if (spec.role == control_role) complete_controls(f, wanted.name, *column);
        if (spec.role == truth_role && is_blank(*column)) {
          throw BadInput(file.at_row(
              0, fmt::format("the truth in column '{}' is empty from here to the end", wanted.name)));
        }
        series.headings.push_back(wanted.name);
        series.columns.push_back(on_steps(std::move(*column++), episode_.files[f].steps, series));
      }
      episode_.series.push_back(std::move(series));
    }
  }

  /// Gives each row the controls of the interval that starts there. Those that cover none may be empty.
  void complete_controls(std::size_t f, const std::string& heading, Column& column) const {
    const bool at_end = files_[f].spec->controls_stamped_at_end;
    const std::vector<int>& steps = episode_.files[f].steps;
    const bool ends_episode = steps.empty() || steps.back() == episode_.steps;
    const auto last = column.end() - (!at_end && ends_episode ? 1 : 0);
    const auto gap = std::find_if(column.begin() + (at_end && column.size() > 1 ? 1 : 0), last,
                                  [](double value) { return std::isnan(value); });
    if (gap != last) {
      throw BadInput(files_[f].at_row(gap - column.begin(),
                                      fmt::format("column '{}' is empty, but every step needs it", heading)));
    }
    if (at_end) std::shift_left(column.begin(), column.end(), 1);
  }

  /// `steps` are those of the rows.
  [[nodiscard]] Column on_steps(Column rows, const std::vector<int>& steps, const LogSeries& series) const {
    if (steps.empty()) return rows;
    Column values(episode_.steps + 1,
                  series.role == control_role ? 0 : std::numeric_limits<double>::quiet_NaN());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const int until = !series.is_held         ? steps[row] + 1
                        : row + 1 < rows.size() ? steps[row + 1]
                                                : episode_.steps + 1;
      std::fill(values.begin() + steps[row], values.begin() + until, rows[row]);
    }
    return values;
  }

  std::vector<LogFile> files_;
  std::vector<Column> times_;  ///< of each file
  RecordedEpisode episode_;
};

}  // namespace

RecordedEpisode join_files(std::vector<LogFile> files) { return Joiner(std::move(files)).join(); }

}  // namespace filterbench::host
