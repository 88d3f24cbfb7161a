#include "log_match.hpp"

#include <fmt/format.h>

#include <cmath>

#include "interval_use.hpp"

namespace filterbench::host {
namespace {

/// As fractions of the usual interval. From the second on, an interval no longer rounds to one step.
constexpr double slight_jitter = 0.125, most_jitter = 0.5;
/// Keeps a threshold from hanging on the rounding of a difference of times.
constexpr double almost_one = 1 - 1e-6;

/// The first row whose interval from the row above is this far from the usual one; 0 if there is none.
int first_uneven_row(const Recording& log, double jitter) {
  for (int row = 1; row < std::ssize(log.times); ++row) {
    const double interval = log.times[row] - log.times[row - 1];
    if (std::abs(interval / log.usual_interval - 1) >= jitter * almost_one) return row;
  }
  return 0;
}

void match_intervals(const Recording& log, const System& system, const std::string& label, Faults& faults) {
  const Place place = Place() / "data" / "time";
  const double dt = system.description().dt;
  if (log.has_plain_times && log.usual_interval >= 100 * dt * almost_one) {
    return faults.add(
        place,
        log.at_row(1, fmt::format(R"(the usual interval is {:.6g}, but {} has a dt of {}; give the unit )"
                                  R"(of the times in "stamps", such as "milliseconds" or "seconds")",
                                  log.usual_interval, label, dt)));
  }
  const int far_row = first_uneven_row(log, most_jitter);
  const int row = far_row > 0 ? far_row : first_uneven_row(log, slight_jitter);
  if (row == 0) return;
  const IntervalUse use = interval_use(system, log, row);
  if (use == IntervalUse::follows || use == IntervalUse::constant_state) return;
  const std::string finding =
      log.at_row(row, fmt::format("the interval is {:.6g} where {:.6g} is usual, but the dynamics and noise "
                                  "of {} do not depend on dt",
                                  log.times[row] - log.times[row - 1], log.usual_interval, label));
  if (far_row > 0 && use == IntervalUse::ignores) {
    faults.add(place, finding +
                          R"(; write them in terms of dt, give each step one row, or leave out "time" to )"
                          "take every row as one step");
  } else {
    faults.notes.push_back(finding + ", so every row is one step");
  }
}

void match_quaternion(const Recording& log, const std::vector<Recording::Column>& columns, std::size_t states,
                      const Place& place, Faults& faults) {
  if (states != 3 || columns.size() != 4)
    return faults.add(place, "is a rotation, which needs the four columns of its quaternion: w, x, y and z");
  for (int row = 0; row < log.rows; ++row) {
    double squares = 0;
    for (const Recording::Column& column : columns) squares += square(column[row]);
    if (std::abs(squares - 1) > 0.1) {
      return faults.add(
          place,
          log.at_row(
              row,
              fmt::format("the quaternion has length {:.3g} in place of 1; correct it, or empty its cells",
                          std::sqrt(squares))));
    }
  }
}

}  // namespace

std::vector<int> match_recording(const Recording& log, const System& system, const std::string& label,
                                 Faults& faults) {
  const Description& described = system.description();
  const int before = faults.count();
  const Place data = Place() / "data";
  const auto expect = [&](const char* key, std::size_t found, const std::vector<std::string>& wanted) {
    if (found != wanted.size())
      faults.add(data / key, fmt::format("names {} columns, but {} needs {}: [{}]", found, label,
                                         wanted.size(), fmt::join(wanted, ", ")));
  };
  expect("observations", log.observations.size(), described.channels.names);
  expect("known", log.known.size(), described.known);
  if (!log.controls.empty()) expect("controls", log.controls.size(), described.controls.names);
  if (described.continuously_observed && std::ranges::adjacent_find(log.times) != log.times.end()) {
    faults.add(data / "time", fmt::format("repeats the time {}, but {} is observed continuously",
                                          *std::ranges::adjacent_find(log.times), label));
  }
  if (faults.count() == before) match_intervals(log, system, label, faults);
  if (!described.observed_at_start &&
      std::ranges::any_of(log.observations, [](const auto& column) { return !std::isnan(column[0]); })) {
    faults.notes.push_back(
        fmt::format("{} has no observation at step 0, so that of the first row is not used", label));
  }
  std::vector<int> states;
  for (const auto& [state, columns] : log.truth) {
    const Place place = data / "truth" / state;
    const std::vector<int> found = described.states.find(state);
    if (found.empty()) {
      faults.add(place,
                 fmt::format("{} has no such state; {}", label, suggest(state, described.states.names)));
    } else if (described.states.is_in_rotation(found[0])) {
      match_quaternion(log, columns, found.size(), place, faults);
    } else if (columns.size() != found.size()) {
      faults.add(place,
                 fmt::format("names {} columns, but {} needs {}", columns.size(), label, found.size()));
    }
    states.insert(states.end(), found.begin(), found.end());
  }
  std::ranges::sort(states);
  if (const auto twice = std::ranges::adjacent_find(states); twice != states.end())
    faults.add(data / "truth", fmt::format("gives {} twice; remove one", described.states.names[*twice]));
  return states;
}

}  // namespace filterbench::host
