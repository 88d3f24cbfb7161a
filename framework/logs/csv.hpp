// Numeric columns from a CSV file as people save them: commas, semicolons, tabs or blanks, either decimal
// mark, a title above the header, empty rows, and headers in any letter case. What is ambiguous is refused.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace filterbench::host {

/// Its 64 bits of precision hold every nanosecond of five centuries.
using Instant = long double;

enum class TimeKind : std::uint8_t {
  plain,   ///< numbers without a unit, as they are
  stamps,  ///< in nanoseconds
  dates,   ///< in nanoseconds since 1970, or since the first midnight
};

struct CsvColumn {
  std::string name;
  bool may_be_empty = true;
  /// Several such columns, as for a date and a time of day, or seconds and nanoseconds, are read as one.
  bool is_time = false;
  std::size_t position = 0;  ///< from 1, if it is found by that; `name` then serves in messages
};

/// What a file may leave ambiguous.
struct CsvDialect {
  char decimal = 0;          ///< '.', ',' or 0 to tell from the file
  std::string date_order{};  ///< as `Timestamps` takes it
  double time_unit = 1;      ///< the model's, in seconds
  std::vector<double>
      stamps{};  ///< the unit of each column of times, in seconds, if they are numbers that have one
};

struct CsvTable {
  /// In the order asked for; NaN where a cell is empty or NA. Those of times are empty.
  std::vector<std::vector<double>> columns;
  std::vector<Instant> times;
  TimeKind time_kind = TimeKind::plain;
  std::vector<std::string> names;  ///< of the columns
  std::vector<double> headings;    ///< those as numbers or NaN, if no columns were asked for
  std::vector<int> lines;          ///< each row's line in the file
  int remarks = 0;                 ///< lines skipped below the header
  std::vector<std::string> notes;  ///< doubts too slight to refuse the file
};

/// Throws `BadInput`, naming the line and column. If none are `wanted` it reads all, which must hold numbers.
CsvTable parse_csv(const std::string& file, std::string_view text, const std::vector<CsvColumn>& wanted,
                   const CsvDialect& dialect);

/// The same for a file in UTF-8.
CsvTable read_csv(const std::filesystem::path& file, const std::vector<CsvColumn>& wanted,
                  const CsvDialect& dialect = {});

}  // namespace filterbench::host
