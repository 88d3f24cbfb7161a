#include "log_match.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ranges>

#include "column_match.hpp"
#include "system_trial.hpp"

namespace filterbench::host {
namespace {

/// As fractions of the usual interval. From the second on, an interval no longer rounds to one step.
constexpr double slight_jitter = 0.125, most_jitter = 0.5;
/// Keeps a threshold from hanging on the rounding of a difference of times.
constexpr double almost_one = 1 - 1e-6;

/// Checks the values of an episode whose columns fit the system.
class EpisodeMatch {
 public:
  EpisodeMatch(const RecordedEpisode& log, const System& system, const std::string& label, Faults& faults)
      : log_(log), system_(system), described_(system.description()), label_(label), faults_(faults) {}

  /// `notes` gains what does not stop the run.
  void check(std::vector<std::string>& notes) const {
    const int before = faults_.count();
    check_times();
    for (const LogSeries& series : log_.series) {
      if (series.role == truth_role) check_truth(series, notes);
      if (series.role == observation_role) note_silent_channels(series, notes);
    }
    const auto observes_at_start = [](const LogSeries& series) {
      return series.role == observation_role &&
             std::ranges::any_of(series.columns, [](const Column& column) { return !std::isnan(column[0]); });
    };
    if (!described_.observed_at_start && std::ranges::any_of(log_.series, observes_at_start))
      notes.push_back(
          fmt::format("{} has no observation at step 0, so that of the first row is not used", label_));
    if (faults_.count() > before) return;
    try {
      check_intervals(notes);
      for (const LogSeries& series : log_.series) {
        if (series.role == control_role && series.is_held) check_held_controls(series, notes);
        if (series.role == known_role) check_known(series);
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the run's cells will report it
    }
  }

 private:
  static Place time_place() { return Place() / "data" / "time"; }

  void note_silent_channels(const LogSeries& series, std::vector<std::string>& notes) const {
    for (const auto& [heading, column] : std::views::zip(series.headings, series.columns)) {
      if (std::ranges::all_of(column, [](double value) { return std::isnan(value); }))
        notes.push_back(fmt::format("{}: column '{}' has no values, so its channel never reports",
                                    log_.files[series.file].path, heading));
    }
  }

  /// The first step whose interval from the one before is this far from the usual one; 0 if there is none.
  [[nodiscard]] int first_uneven_step(double jitter) const {
    const double most = jitter * almost_one * log_.usual_interval;
    for (int k = 1; k < std::ssize(log_.times); ++k) {
      if (std::abs(log_.times[k] - log_.times[k - 1] - log_.usual_interval) >= most) return k;
    }
    return 0;
  }

  void check_times() const {
    if (described_.continuously_observed) {
      if (const auto twice = std::ranges::adjacent_find(log_.times); twice != log_.times.end())
        faults_.add(time_place(),
                    fmt::format("repeats the time {}, but {} is observed continuously", *twice, label_));
    }
    // A sensor may be far slower than the system, but not all of them.
    const auto is_plain = [&](const LogSeries& series) {
      return series.times.empty() && log_.files[series.file].has_plain_times;
    };
    const auto plain = std::ranges::find_if(log_.series, is_plain);
    if (plain != log_.series.end() && log_.usual_interval >= 100 * described_.dt * almost_one) {
      faults_.add(
          time_place(),
          log_.at_step(*plain, 1,
                       fmt::format(R"(the usual interval is {:.6g}, but {} has a dt of {}; give the unit )"
                                   R"(of the times in "stamps", such as "milliseconds" or "seconds")",
                                   log_.usual_interval, label_, described_.dt)));
    }
  }

  void check_intervals(std::vector<std::string>& notes) const {
    const int slight_step = first_uneven_step(slight_jitter);
    if (slight_step == 0) return;
    const int far_step = first_uneven_step(most_jitter), step = far_step > 0 ? far_step : slight_step;
    const IntervalUse use = SystemTrial(system_, log_).interval_use(step);
    if (use == IntervalUse::follows || use == IntervalUse::constant_state) return;
    const std::string finding = log_.at_step(
        step, fmt::format("the interval is {:.6g} where {:.6g} is usual, but the dynamics and noise "
                          "of {} do not depend on dt",
                          log_.times[step] - log_.times[step - 1], log_.usual_interval, label_));
    if (far_step > 0 && use == IntervalUse::ignores) {
      faults_.add(time_place(),
                  finding + R"(; write them in terms of dt, give each step one row, or leave out "time" to )"
                            "take every row as one step");
    } else {
      notes.push_back(finding + ", so every row is one step");
    }
  }

  /// A distance per row would be covered again at each step that another file puts between two rows. Where
  /// all steps are alike, it may be a setting that is meant to last.
  void check_held_controls(const LogSeries& series, std::vector<std::string>& notes) const {
    const std::vector<int>& steps = log_.files[series.file].steps;
    const auto held = std::ranges::adjacent_find(steps, [](int one, int next) { return next > one + 1; });
    if (held == steps.end()) return;
    const SystemTrial trial(system_, log_);
    for (const int control : series.places_in(described_.controls)) {
      if (!trial.is_increment(control)) continue;
      const std::string finding =
          log_.at_step(series, *held,
                       fmt::format("holds for {} steps, and {} applies all of '{}' in each, whatever its dt",
                                   held[1] - held[0], label_, described_.controls.names[control]));
      if (first_uneven_step(most_jitter) == 0) return notes.push_back(finding);
      return faults_.add(series.place, finding +
                                           "; give it as a rate, and write the step in terms of dt, as in "
                                           "x + v*dt");
    }
  }

  void check_known(const LogSeries& series) const {
    const std::vector<int> places = series.places_in(Space(described_.known));
    for (std::size_t c = 0; c < places.size(); ++c) {
      const Column& column = series.columns[c];
      if (std::ranges::none_of(column, [](double value) { return std::isnan(value); })) continue;
      const KnownUse use = SystemTrial(system_, log_).known_use(places[c]);
      const auto refuse = [&](int step, const std::string& user) {
        const bool is_late = series.is_held && step < log_.files[series.file].steps[0];
        faults_.add(series.place,
                    log_.at_step(series, step,
                                 fmt::format("column '{}' {}, but {} needs it {}", series.headings[c],
                                             is_late ? "starts here" : "is empty", user,
                                             is_late ? fmt::format("at t = {:.9g}; add a row for that time",
                                                                   log_.times[step])
                                                     : "there; fill the cell")));
      };
      for (int k = 0; k < log_.steps && use.transition; ++k) {
        if (std::isnan(column[k])) return refuse(k, "the next step of " + label_);
      }
      for (const LogSeries& observed : log_.series) {
        if (observed.role != observation_role) continue;
        for (int o = 0; const int channel : observed.places_in(described_.channels)) {
          const Column& values = observed.columns[o++];
          for (int k = described_.observed_at_start ? 0 : 1; k <= log_.steps && use.channels[channel]; ++k) {
            if (std::isnan(column[k]) && !std::isnan(values[k]))
              return refuse(k, fmt::format("the observation '{}'", observed.headings[o - 1]));
          }
        }
      }
    }
  }

  void check_truth(const LogSeries& series, std::vector<std::string>& notes) const {
    if (!series.times.empty() &&
        (series.times[0] > log_.times.back() || series.times.back() < log_.times[0])) {
      faults_.add(
          series.place,
          log_.at_step(series, 0,
                       fmt::format("the truth runs from {:.9g} to {:.9g}, and the steps from {:.9g} to "
                                   "{:.9g}; put all files on one clock",
                                   series.times[0], series.times.back(), log_.times[0], log_.times.back())));
    }
    const int first = described_.states.find(series.name)[0];
    if (!described_.states.is_in_rotation(first)) return;
    bool is_first = true;
    for (int row = 0; row < std::ssize(series.columns[0]); ++row) {
      const auto part = [&](int i) { return series.columns[i][row]; };
      const double length = std::hypot(std::hypot(part(0), part(1)), std::hypot(part(2), part(3)));
      if (std::abs(square(length) - 1) > 0.1) {
        return faults_.add(
            series.place,
            log_.at_step(
                series, row,
                fmt::format("the quaternion has length {:.3g} in place of 1; correct it, or empty its cells",
                            length)));
      }
      if (!std::isnan(length) && std::exchange(is_first, false) &&
          angle_from_prior(first, {part(0), {part(1), part(2), part(3)}}) > pi / 2 &&
          angle_from_prior(first, {part(3), {part(0), part(1), part(2)}}) < pi / 4) {
        notes.push_back(log_.at_step(
            series, row,
            fmt::format(
                "the truth of {} starts far from the prior, but near it if its columns are x, y, z, w; if "
                "they are, list the last one first",
                series.name)));
      }
    }
  }

  [[nodiscard]] double angle_from_prior(int first, const Quaternion<double>& truth) const {
    const std::vector<double>& mean = described_.prior[0].mean;
    const auto gap =
        rotation_minus<double>(rotation_vector(truth), {mean[first], mean[first + 1], mean[first + 2]});
    return std::sqrt(dot(gap, gap));
  }

  const RecordedEpisode& log_;
  const System& system_;
  const Description& described_;
  const std::string& label_;
  Faults& faults_;
};

}  // namespace

std::vector<int> match_recording(const Recording& recording, const System& system, const std::string& label,
                                 Faults& faults) {
  const int before = faults.count();
  std::vector<int> given;
  for (const ColumnRole role : roles)
    given = match_columns(recording.episodes[0].series, role, system.description(), label, faults);
  if (faults.count() > before)  // or each measure would report a truth that is only misnamed as missing
    return indices(system.description().states.size());
  bool has_noted = false;  // one episode's notes stand for all
  for (const RecordedEpisode& episode : recording.episodes) {
    if (faults.count() > before) break;
    std::vector<std::string> notes;
    EpisodeMatch(episode, system, label, faults).check(notes);
    if (!has_noted) faults.notes.insert(faults.notes.end(), notes.begin(), notes.end());
    has_noted = has_noted || !notes.empty();
  }
  return given;
}

}  // namespace filterbench::host
