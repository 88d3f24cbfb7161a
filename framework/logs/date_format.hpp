// Finds the format with which the date library reads a cell, from the cell's shape alone.
#pragma once

#include <string>
#include <string_view>

namespace filterbench::host {

struct DateFormat {
  std::string pattern;  ///< for `date::from_stream`; empty if the shape is no date or time
  bool has_date = false, has_zone = false;
  bool has_days = false;   ///< it is a duration that starts with a number of days, which is not in `pattern`
  bool lacks_day = false;  ///< it names a month
  bool lacks_seconds = false;  ///< 12:30 alone could be hours and minutes, or minutes and seconds
};

/// `shape` is a cell in lower case, with # for each digit and points for commas. Spellings that have one
/// meaning give it in every `order`.
DateFormat date_format(const std::string& shape, std::string_view order);

}  // namespace filterbench::host
