// The numbers of one CSV file, which share a decimal mark.
#pragma once

#include <cstdint>

#include "csv_records.hpp"

namespace filterbench::host {

/// A number with more digits than a double holds, such as 1700000000.123456789.
struct LongNumber {
  std::int64_t whole = 0;
  double fraction = 0;
};

/// Throws `BadInput` for the line that `records` is on.
class CsvNumbers {
 public:
  /// `decimal` is 0 to tell it from the numbers. `point_may_group` is whether 1.234 could be thousands.
  CsvNumbers(const CsvRecords& records, char decimal, bool point_may_group)
      : records_(records), decimal_(decimal), point_may_group_(point_may_group) {}

  /// NaN for a gap. `otherwise` ends the advice for a cell that is neither.
  double read(std::string_view cell, const std::string& column,
              const char* otherwise = ", or leave a gap empty");
  /// Refuses a gap.
  LongNumber read_long(std::string_view cell, const std::string& column, const char* otherwise);

  /// Throws if the decimal mark is still in doubt.
  void finish() const;

 private:
  void note_decimal_mark(std::string_view cell, std::size_t mark, const std::string& column);

  const CsvRecords& records_;
  char decimal_, doubted_mark_ = 0;
  bool point_may_group_;
  std::string doubt_;
  std::string digits_;  ///< the last number, as `from_chars` takes it
};

}  // namespace filterbench::host
