// Recorded data: a log whose row k is step k.
#pragma once

#include <optional>

#include "document.hpp"
#include "filterbench/parameters.hpp"

namespace filterbench::host {

struct Recording {
  using Column = std::vector<double>;  ///< NaN where a cell is empty

  int rows = 0;
  Column times;  ///< empty if the log has none
  std::vector<Column> observations, controls, known;
  std::vector<std::pair<std::string, Column>> truth;  ///< by the name of the state
};

/// The keys of "data", beside "truth".
std::vector<Parameter> recording_parameters();

/// Reads the scenario's "data" and the file that it names, relative to `folder`.
std::optional<Recording> read_recording(const Json& data, const Place& place,
                                        const std::filesystem::path& folder, Faults& faults);

}  // namespace filterbench::host
