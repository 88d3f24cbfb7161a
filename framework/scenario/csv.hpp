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
};

struct CsvTable {
  std::vector<std::vector<double>> columns;  ///< in the order asked for; NaN where a cell is empty or NA
  std::vector<int> lines;                    ///< each row's line in the file
};

/// `decimal` is '.', ',' or 0 to tell from the file. Throws `BadInput`, naming the line and column.
CsvTable read_csv(const std::filesystem::path& file, const std::vector<CsvColumn>& wanted, char decimal = 0);

}  // namespace filterbench::host
