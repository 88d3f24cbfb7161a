// Finds a CSV file's header and separator, below any title and remarks.
#pragma once

#include "csv.hpp"
#include "csv_records.hpp"

namespace filterbench::host {

struct CsvHeader {
  char separator = ',';
  std::vector<std::string> names;
  std::vector<std::size_t> places;  ///< of the wanted columns
  bool is_absent = false;           ///< the names are made up, and the first row sets their number
};

/// The first line that names every column, under any separator. Leaves `records` on it, or above the first
/// row of values if all columns go by position. An empty file has no names.
CsvHeader find_header(CsvRecords& records, const std::vector<CsvColumn>& wanted);

/// The same for a table of numbers whose columns are not known: the line above the numbers, or a grid's first
/// row, whose corner holds none. Without either the columns are called "column 1", "column 2", ...
CsvHeader find_header_of_numbers(CsvRecords& records);

/// With either decimal mark.
bool looks_like_number(std::string_view cell);

}  // namespace filterbench::host
