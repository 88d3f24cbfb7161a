// Numeric columns from a CSV file as people save them: commas, semicolons or tabs, either decimal mark, a
// title above the header, empty rows, and headers in any letter case. What is ambiguous is refused.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace filterbench::host {

struct CsvColumn {
  std::string name;
  bool may_be_empty = true;
  /// Several such columns, as for a date and a time of day, or seconds and nanoseconds, are read as one: the
  /// first.
  bool is_time = false;
};

/// What a file may leave ambiguous.
struct CsvDialect {
  char decimal = 0;          ///< '.', ',' or 0 to tell from the file
  std::string date_order{};  ///< as `Timestamps` takes it
  double time_unit = 1;      ///< in seconds; dates become the time since the first row
  std::vector<double>
      stamps{};  ///< the unit of each column of times, in seconds, if they are numbers that have one
};

struct CsvTable {
  std::vector<std::vector<double>> columns;  ///< in the order asked for; NaN where a cell is empty or NA
  std::vector<std::string> names;            ///< of the columns
  std::vector<double> headings;              ///< those as numbers or NaN, if no columns were asked for
  std::vector<int> lines;                    ///< each row's line in the file
  bool has_plain_times = false;              ///< numbers without a unit, taken as they are
  int remarks = 0;                           ///< lines skipped below the header
  std::vector<std::string> notes;            ///< doubts too slight to refuse the file
};

/// Throws `BadInput`, naming the line and column. If none are `wanted` it reads all, which must hold numbers.
CsvTable read_csv(const std::filesystem::path& file, const std::vector<CsvColumn>& wanted,
                  const CsvDialect& dialect = {});

}  // namespace filterbench::host
