// The times of a CSV file's rows, from dates, from stamps in a known unit, or from plain numbers.
#pragma once

#include <optional>

#include "csv.hpp"
#include "csv_numbers.hpp"
#include "timestamps.hpp"

namespace filterbench::host {

/// Throws `BadInput` for the line that `records` is on.
class CsvTimes {
 public:
  CsvTimes(std::vector<std::string> columns, const CsvDialect& dialect, const CsvRecords& records,
           CsvNumbers& numbers)
      : columns_(std::move(columns)), dialect_(dialect), records_(records), numbers_(numbers) {}

  /// Takes a row's cell for each column.
  void add(std::span<const std::string_view> cells);

  [[nodiscard]] bool are_plain_numbers() const { return !dates_ && dialect_.stamps.empty(); }
  /// In the dialect's `time_unit`, unless they are plain numbers. `lines` has each row's line.
  std::vector<double> finish(std::span<const int> lines);

 private:
  [[nodiscard]] bool starts_dates(std::string_view cell) const;
  void add_stamp(std::span<const std::string_view> cells);

  std::vector<std::string> columns_;
  const CsvDialect& dialect_;
  const CsvRecords& records_;
  CsvNumbers& numbers_;
  std::optional<Timestamps> dates_;
  std::vector<LongNumber> origin_;  ///< of each column of stamps
  std::vector<double> times_;
  std::string joined_;
};

}  // namespace filterbench::host
