#include "csv_numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>
#include <limits>

#include "scenario/faults.hpp"

namespace filterbench::host {
namespace {

/// Drops a typeset minus sign, and thousands separators that cannot be a decimal mark.
std::string without_typography(std::string cell) {
  boost::replace_first(cell, "\u2212", "-");
  for (const char* space : {"\u00A0", "\u202F", "'"}) boost::replace_all(cell, space, " ");
  const std::size_t first = cell.find_first_of(" .,");
  if (first == std::string::npos || (cell[first] != ' ' && first == cell.find_last_of(".,"))) return cell;
  std::string digits;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    if (cell[i] != cell[first]) {
      digits += cell[i];
    } else if (std::min(cell.find_first_not_of("0123456789", i + 1), cell.size()) != i + 4) {
      return cell;
    }
  }
  return digits;
}

}  // namespace

double CsvNumbers::read(std::string_view cell, const std::string& column, const char* otherwise) {
  const std::size_t start = cell.starts_with('+') ? 1 : 0;
  const std::size_t mark =
      std::ranges::find_if(cell, [](char c) { return c == '.' || c == ','; }) - cell.begin();
  digits_.assign(cell.substr(start));
  if (mark < cell.size()) digits_[mark - start] = '.';
  double value = 0;
  const char* end = digits_.data() + digits_.size();
  if (const auto parsed = std::from_chars(digits_.data(), end, value);
      parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(value)) {
    if (is_gap(cell)) return std::numeric_limits<double>::quiet_NaN();
    if (const std::string plain = without_typography(std::string(cell)); plain != cell)
      return read(plain, column, otherwise);
    if (cell.ends_with('%'))
      records_.fail(cell, column,
                    "is a percentage; write 10% as 0.1 or as 10, whichever the model's formulas take");
    records_.fail(cell, column, fmt::format("is not a number; write it like 1234.5{}", otherwise));
  }
  if (mark < cell.size()) note_decimal_mark(cell, mark, column);
  return value;
}

LongNumber CsvNumbers::read_long(std::string_view cell, const std::string& column, const char* otherwise) {
  LongNumber number;
  if (const auto parsed = std::from_chars(cell.begin(), cell.end(), number.whole);
      parsed.ec == std::errc() && parsed.ptr == cell.end())
    return number;
  const double value = read(cell, column, otherwise);
  if (std::isnan(value)) records_.fail(cell, column, "is a gap, but every step needs a time");
  if (std::abs(value) < 1) return {0, value};
  if (std::abs(value) > 9e18)
    records_.fail(cell, column, "is too large for a time; write it in a larger unit");

  // Moves the point by the exponent, and reads the digits on each side of it.
  const std::size_t end =
      std::ranges::find_if(digits_, [](char c) { return c == 'e' || c == 'E'; }) - digits_.begin();
  const std::size_t mark = std::min(digits_.find('.'), end);
  const std::size_t point = mark + (end < digits_.size() ? std::stoi(digits_.substr(end + 1)) : 0);
  digits_.erase(end).erase(mark, 1);
  digits_.resize(std::max(digits_.size(), point), '0');
  digits_.insert(point, 1, '.');
  std::from_chars(digits_.data(), digits_.data() + point, number.whole);
  std::from_chars(digits_.data() + point, digits_.data() + digits_.size(), number.fraction);
  number.fraction = std::copysign(number.fraction, value);
  return number;
}

void CsvNumbers::finish() const {
  if (decimal_ == 0 && !doubt_.empty()) throw BadInput(doubt_);
}

/// 1,234 is a decimal or a thousand, and so is 1.234 among semicolons. Some other number must settle it.
void CsvNumbers::note_decimal_mark(std::string_view cell, std::size_t mark, const std::string& column) {
  if (cell[mark] == decimal_) return;
  if (decimal_ != 0) {
    records_.fail(
        cell, column,
        fmt::format("does not use the file's decimal mark '{}'; remove any thousands separators", decimal_));
  }
  const std::size_t first = cell.find_first_not_of("+-");
  const bool may_group = cell.size() == mark + 4 && mark > first && mark <= first + 3 && cell[first] != '0' &&
                         (cell[mark] == ',' || point_may_group_);
  if (doubted_mark_ != 0 && doubted_mark_ != cell[mark]) throw BadInput(doubt_);
  if (!may_group) {
    decimal_ = cell[mark];
  } else if (doubted_mark_ == 0) {
    doubted_mark_ = cell[mark];
    doubt_ = records_.message(
        records_.line(),
        fmt::format(
            R"('{}' in column '{}' could be a decimal or thousands; remove any thousands separators, )"
            R"(or set "decimal": "{}" beside "file")",
            cell, column, cell[mark]));
  }
}

}  // namespace filterbench::host
