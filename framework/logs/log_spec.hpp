// The scenario's "data": which files to read, and what their columns are.
#pragma once

#include <optional>

#include "csv.hpp"
#include "filterbench/parameters.hpp"
#include "scenario/document.hpp"

namespace filterbench::host {

/// What a column is to the system.
enum ColumnRole : std::uint8_t { observation_role, control_role, known_role, truth_role };

inline constexpr std::array roles{observation_role, control_role, known_role, truth_role};
inline constexpr std::array role_keys{"observations", "controls", "known", "truth"};

/// The columns of one coordinate or group; or, without a name, of all that the role has, in the system's
/// order.
struct SeriesSpec {
  ColumnRole role;
  std::string name;
  std::vector<CsvColumn> columns;
  Place place;
};

struct FileSpec {
  std::string name{};  ///< empty where "episodes" matches the files themselves
  Place place{};
  std::string encoding{};
  CsvDialect dialect{};
  bool controls_stamped_at_end = false;
  std::vector<CsvColumn> time{};
  std::vector<SeriesSpec> series{};

  /// A file of nothing but truth adds no steps.
  [[nodiscard]] bool gives_steps() const {
    return std::ranges::any_of(series, [](const SeriesSpec& one) { return one.role != truth_role; });
  }
};

struct LogSpec {
  std::vector<std::string> episodes;  ///< patterns; none for a single log
  std::vector<FileSpec> files;
  std::string time_unit;
  bool names_time_unit = false;  ///< or it is the default
};

/// The keys that hold plain values: those of one file, whose defaults "data" may give, and those of "data"
/// alone.
std::vector<Parameter> file_parameters();
std::vector<Parameter> log_parameters();

/// Nothing after a fault.
std::optional<LogSpec> read_log_spec(const Json& data, const Place& place, Faults& faults);

}  // namespace filterbench::host
