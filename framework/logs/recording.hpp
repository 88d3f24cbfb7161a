// Recorded data: one or more episodes, each of which has a value of every column for every step.
#pragma once

#include "filterbench/space.hpp"
#include "filterbench/term.hpp"
#include "log_spec.hpp"

namespace filterbench::host {

using Column = std::vector<double>;  ///< NaN where there is no value

/// What a `SeriesSpec` has read. A rotation's truth has the four columns of a quaternion.
struct LogSeries {
  ColumnRole role = observation_role;
  std::string name;
  Place place;
  std::vector<std::string> headings;
  std::vector<Column> columns{};
  int file = 0;          ///< among the episode's
  Column times{};        ///< of a truth whose rows are not the steps
  bool is_held = false;  ///< from a row over the steps that other files add

  /// The coordinates that it gives, among those of its role. Empty if the name is unknown.
  [[nodiscard]] std::vector<int> places_in(const Space& space) const {
    return name.empty() ? indices(static_cast<int>(columns.size())) : space.find(name);
  }
};

struct RecordedFile {
  std::string path;
  std::vector<int> lines;  ///< of its rows
  std::vector<int> steps;  ///< of its rows; empty if row k is step k, or if it gives no steps
  /// The median of the intervals in which its time advances; 0 if there is none.
  double usual_interval = 0;
  bool has_plain_times = false;  ///< numbers without a unit, taken as the model's time
};

struct RecordedEpisode {
  std::string name;  ///< as "episodes" has matched it
  int steps = 0;     ///< the last step
  Column times{};    ///< empty if the log has none
  double usual_interval = 0;
  std::vector<LogSeries> series{};
  std::vector<RecordedFile> files{};

  /// A problem as it is reported, with the file and line that a step comes from.
  [[nodiscard]] std::string at_step(int step, const std::string& problem) const;
  /// The same with the row of a series' own file that holds at that step, or its first.
  [[nodiscard]] std::string at_step(const LogSeries& of, int step, const std::string& problem) const;
};

/// The most blocks of time into which each of so many episodes is cut, for the gate.
inline std::size_t most_blocks(std::size_t episodes) {
  return std::clamp<std::size_t>(256 / episodes, 1, 32);
}

struct Recording {
  std::vector<RecordedEpisode> episodes;

  /// Every replicate on a single log has the same.
  [[nodiscard]] const RecordedEpisode& episode(int index) const { return episodes[index % episodes.size()]; }
  [[nodiscard]] int size() const { return static_cast<int>(episodes.size()); }
  [[nodiscard]] double usual_steps() const;
  /// Step 0, and then the last step of each of an episode's blocks of time.
  [[nodiscard]] std::vector<int> block_edges(int index) const;
};

/// Reads the scenario's "data" and the files that it names, relative to `folder`. Notes what was read.
std::optional<Recording> read_recording(const Json& data, const Place& place,
                                        const std::filesystem::path& folder, Faults& faults);

}  // namespace filterbench::host
