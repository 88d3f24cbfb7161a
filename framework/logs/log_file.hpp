// One file of a log, read and checked by itself.
#pragma once

#include "log_spec.hpp"

namespace filterbench::host {

struct LogFile : CsvTable {
  const FileSpec* spec;
  std::string path;

  /// A problem as it is reported, with the row's line.
  [[nodiscard]] std::string at_row(std::ptrdiff_t row, const std::string& problem) const;
};

/// Its columns are those of the series, in their order. Plain numbers for times are read as stamps in the
/// model's unit if `as_stamps`. Throws `BadInput`.
LogFile read_log_file(const std::filesystem::path& path, const FileSpec& spec, bool names_time_unit,
                      bool as_stamps = false);

/// The median of the intervals in which time advances; 0 if there is none.
double usual_interval_of(std::span<const double> times);

}  // namespace filterbench::host
