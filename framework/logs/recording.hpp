// Recorded data: a log whose row k is step k.
#pragma once

#include <optional>

#include "filterbench/parameters.hpp"
#include "scenario/document.hpp"

namespace filterbench::host {

struct Recording {
  using Column = std::vector<double>;  ///< NaN where a cell is empty

  int rows = 0;
  Column times;  ///< empty if the log has none
  std::vector<Column> observations, controls, known;
  /// By the name of a state or of a group. A rotation has the four columns of a quaternion.
  std::vector<std::pair<std::string, std::vector<Column>>> truth;

  std::string file;
  std::vector<int> lines;  ///< each row's line in the file
  /// The median of the intervals in which time advances; 0 if there is none.
  double usual_interval = 0;
  bool has_plain_times = false;  ///< numbers without a unit, taken as the model's time

  /// A problem as it is reported, with the file and the row's line.
  [[nodiscard]] std::string at_row(std::ptrdiff_t row, const std::string& problem) const;
};

/// The keys of "data", beside "truth".
std::vector<Parameter> recording_parameters();

/// Reads the scenario's "data" and the file that it names, relative to `folder`. Notes what was read.
std::optional<Recording> read_recording(const Json& data, const Place& place,
                                        const std::filesystem::path& folder, Faults& faults);

}  // namespace filterbench::host
