// The times of a CSV file's rows, from dates, from stamps in a known unit, or from plain numbers.
#pragma once

#include <cmath>
#include <optional>

#include "csv.hpp"
#include "csv_numbers.hpp"
#include "timestamps.hpp"

namespace filterbench::host {

/// Every unit is a whole number of them.
inline Instant nanoseconds_in(double seconds) { return std::round(seconds * 1e9); }

/// Throws `BadInput` for the line that `records` is on.
class CsvTimes {
 public:
  CsvTimes(std::vector<std::string> columns, const CsvDialect& dialect, const CsvRecords& records,
           CsvNumbers& numbers)
      : columns_(std::move(columns)), dialect_(dialect), records_(records), numbers_(numbers) {}

  /// Takes a row's cell for each column.
  void add(std::span<const std::string_view> cells);

  [[nodiscard]] TimeKind kind() const {
    return dates_ ? TimeKind::dates : dialect_.stamps.empty() ? TimeKind::plain : TimeKind::stamps;
  }
  /// `lines` has each row's line.
  std::vector<Instant> finish(std::span<const int> lines);

 private:
  [[nodiscard]] bool starts_dates(std::string_view cell) const;
  void add_plain(std::string_view cell);
  void add_stamp(std::span<const std::string_view> cells);

  std::vector<std::string> columns_;
  const CsvDialect& dialect_;
  const CsvRecords& records_;
  CsvNumbers& numbers_;
  std::optional<Timestamps> dates_;
  std::vector<Instant> times_;
  std::string joined_;
};

}  // namespace filterbench::host
