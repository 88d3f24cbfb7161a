#include "csv_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>

#include "scenario/faults.hpp"

namespace filterbench::host {
namespace {

bool is_line_break(char c) { return c == '\n' || c == '\r'; }

std::size_t skip_blanks(std::string_view text, std::size_t at, char separator = 0) {
  while (at < text.size() && text[at] != separator && (text[at] == ' ' || text[at] == '\t')) ++at;
  return at;
}

std::string_view without_blanks(std::string_view cell) {
  cell.remove_prefix(skip_blanks(cell, 0));
  while (cell.ends_with(' ') || cell.ends_with('\t')) cell.remove_suffix(1);
  return cell;
}

/// The first quote after `open` that is not doubled.
std::size_t closing_quote(std::string_view text, std::size_t open) {
  std::size_t quote = text.find('"', open + 1);
  while (quote != std::string_view::npos && text.substr(quote + 1).starts_with('"'))
    quote = text.find('"', quote + 2);
  return quote;
}

}  // namespace

std::string at_line(std::string_view file, int line, std::string_view problem) {
  return fmt::format("{}, line {}: {}", file, line, problem);
}

std::string_view excerpt_of(std::string_view cell) {
  std::size_t end = 40;
  while (end > 0 && end < cell.size() && (static_cast<unsigned char>(cell[end]) & 0xC0U) == 0x80U) --end;
  return cell.substr(0, end);
}

bool is_gap(std::string_view cell) {
  constexpr std::array<std::string_view, 8> words{"NA",   "N/A",       "#N/A", "NaN",
                                                  "-NaN", "-NaN(ind)", "null", "None"};
  return cell.empty() ||
         std::ranges::any_of(words, [&](std::string_view word) { return boost::iequals(cell, word); });
}

bool is_spreadsheet_error(std::string_view cell) {
  if (cell.starts_with("###")) return cell.find_first_not_of('#') == std::string_view::npos;
  const auto is_prose = [](char c) { return c == ' ' || (c >= 'a' && c <= 'z'); };
  return cell.starts_with("#N/A") ||
         (cell.size() > 2 && cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?')) &&
          std::ranges::none_of(cell, is_prose));
}

CsvRecords::CsvRecords(std::string_view file, std::string_view text)
    : file_(file), rest_(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0)) {}

bool CsvRecords::next(char separator) { return take_record(rest_, separator); }

bool CsvRecords::next_line(char separator) {
  return take_record({rest_.begin(), std::ranges::find_if(rest_, is_line_break)}, separator);
}

bool CsvRecords::take_record(std::string_view within, char separator) {
  if (rest_.empty()) return false;
  line_ = next_line_++;
  cells_.clear();
  std::size_t end = take_cell(within, separator);
  while (end < within.size() && !is_line_break(within[end])) {
    end = separator == blanks ? skip_blanks(within, end) : end + 1;
    if (separator != blanks || (end < within.size() && !is_line_break(within[end])))
      end += take_cell(within.substr(end), separator);
  }
  text_ = rest_.substr(0, end);
  rest_.remove_prefix(end);
  is_terminated_ = !rest_.empty();
  if (is_terminated_) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
  return true;
}

/// Takes the cell that starts `text`, and returns where it ends.
std::size_t CsvRecords::take_cell(std::string_view text, char separator) {
  const char other = separator == blanks ? '\t' : separator;
  const auto ends_cell = [&](char c) { return c == separator || c == other || is_line_break(c); };
  const std::size_t start = skip_blanks(text, 0, separator == blanks ? '\0' : separator);
  const std::size_t close = text.substr(start).starts_with('"') ? closing_quote(text, start) : text.size();
  if (close < text.size()) {
    const std::size_t end = separator == blanks ? close + 1 : skip_blanks(text, close + 1, separator);
    if (end == text.size() || ends_cell(text[end])) {
      const std::string_view quoted = text.substr(start + 1, close - start - 1);
      next_line_ +=
          static_cast<int>(std::max(std::ranges::count(quoted, '\n'), std::ranges::count(quoted, '\r')));
      cells_.push_back(without_blanks(quoted));
      return end;
    }
  }
  const std::size_t end = std::find_if(text.begin() + start, text.end(), ends_cell) - text.begin();
  cells_.push_back(without_blanks(text.substr(start, end - start)));
  return end;
}

void CsvRecords::fail(int line, std::string_view problem) const { throw BadInput(message(line, problem)); }

void CsvRecords::fail(std::string_view cell, std::string_view column, std::string_view problem) const {
  fail(fmt::format("'{}' in column '{}' {}", excerpt_of(cell), column, problem));
}

}  // namespace filterbench::host
