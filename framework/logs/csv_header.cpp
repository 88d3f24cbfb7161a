#include "csv_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <optional>
#include <tuple>

#include "scenario/faults.hpp"
#include "timestamps.hpp"

namespace filterbench::host {
namespace {

constexpr int most_title_lines = 200;

/// A header may be written as a remark, so the # or % of its first name is optional.
std::string_view without_hash(std::string_view name) {
  name.remove_prefix(std::min(name.size(), name.find_first_not_of("#% ")));
  const bool is_quoted = name.size() > 1 && name.starts_with('"') && name.ends_with('"');
  return is_quoted ? name.substr(1, name.size() - 2) : name;
}

std::vector<std::string> header_names(const CsvRecords& records) {
  std::vector<std::string> names;
  for (const std::string_view cell : records.cells())
    boost::replace_all(names.emplace_back(cell), "\"\"", "\"");
  return names;
}

/// The places that carry this name; those in the same letter case are preferred.
std::vector<std::size_t> places_named(const std::vector<std::string>& names, const std::string& name) {
  std::vector<std::size_t> exact, loose;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string_view found = i == 0 && without_hash(name) == name ? without_hash(names[i]) : names[i];
    if (boost::iequals(found, name)) (found == name ? exact : loose).push_back(i);
  }
  return exact.empty() ? loose : exact;
}

std::ptrdiff_t count_named(const std::vector<std::string>& names, const std::vector<CsvColumn>& wanted) {
  return std::ranges::count_if(
      wanted, [&](const CsvColumn& column) { return !places_named(names, column.name).empty(); });
}

bool is_value(std::string_view cell) {
  return looks_like_number(cell) || (!cell.empty() && is_gap(cell)) ||
         (cell.contains(':') && is_timestamp(cell)) ||
         (!cell.empty() && cell.find_first_not_of("0123456789/") == std::string_view::npos);
}

/// The next line that is neither empty nor a remark.
std::optional<CsvRecords> row_below(CsvRecords line, char separator) {
  for (const int last = line.line() + most_title_lines; line.line() < last;) {
    const bool is_remark = line.next_starts_with('#');
    if (!(is_remark ? line.next_line(separator) : line.next(separator))) break;
    if (!is_remark && !std::ranges::all_of(line.cells(), &std::string_view::empty)) return line;
  }
  return std::nullopt;
}

/// The line that names the most columns. A remark yields to a plain line right below the remarks.
CsvHeader likeliest_header(CsvRecords& records, const std::vector<CsvColumn>& wanted) {
  CsvHeader header;
  std::tuple<std::ptrdiff_t, bool, std::size_t> best{-1, false, 0};
  for (CsvRecords above = records; above.line() < most_title_lines;) {
    const bool is_plain = !above.next_starts_with('#');
    for (const char separator : {';', '\t', ',', '|'}) {
      CsvRecords line = above;
      if (!(is_plain ? line.next(separator) : line.next_line(separator))) return header;
      std::vector<std::string> names = header_names(line);
      const std::ptrdiff_t found = count_named(names, wanted);
      const std::tuple merit(found, is_plain && found == std::ssize(wanted), names.size());
      if (merit <= best || line.text().empty()) continue;
      best = merit, records = line;
      header = {separator, std::move(names), {}};
    }
    above.next_line(',');
    if (std::get<0>(best) == std::ssize(wanted) && is_plain && !above.text().empty()) break;
    // Or a row of values that happens to spell such names would pass for the header.
    if (looks_like_number(wanted[0].name) && looks_like_number(above.cells()[0])) break;
  }
  return header;
}

/// Blanks also separate the words of a title, so this takes the last likely line above the values.
void try_blanks(CsvRecords start, const std::vector<CsvColumn>& wanted, CsvRecords& records,
                CsvHeader& header) {
  std::ptrdiff_t best = count_named(header.names, wanted) + (header.names.size() > 1 ? 1 : 0);
  for (CsvRecords& line = start; line.line() < most_title_lines && line.next_line(blanks);) {
    if (header.separator == blanks && looks_like_number(line.cells()[0])) return;
    std::vector<std::string> names = header_names(line);
    if (without_hash(names[0]).empty()) names.erase(names.begin());
    const std::ptrdiff_t found = count_named(names, wanted);
    if (found < best || names.size() < 2 || line.text().find_first_of(",;|\t") != std::string_view::npos)
      continue;
    if (const auto row = row_below(line, blanks); !row || row->cells().size() < names.size()) continue;
    best = found, records = line;
    header = {blanks, std::move(names), {}};
  }
}

/// R's write.table starts each row with its name, which the header has no cell for.
bool has_row_names(const CsvRecords& header, const CsvHeader& found) {
  const auto row = row_below(header, found.separator);
  if (!row || row->cells().size() != found.names.size() + 1 || row->cells().back().empty()) return false;
  return (header.text().starts_with('"') && row->text().starts_with('"') && !row->text().ends_with('"')) ||
         (row->cells()[0] == "1" && (found.separator == blanks || found.separator == '\t'));
}

/// Stops above the first line that has a value in a wanted column, and as many cells as they need, as does
/// the row below it.
CsvHeader find_first_row(CsvRecords& records, const std::vector<CsvColumn>& wanted) {
  const std::size_t needed = std::ranges::max(wanted, {}, &CsvColumn::position).position;
  const auto fits = [&](const CsvRecords& line) { return line.cells().size() >= needed; };
  for (CsvRecords above = records; above.line() < most_title_lines;) {
    for (const char separator : {';', '\t', '|', ',', blanks}) {
      CsvRecords line = above;
      if (above.next_starts_with('#') || !line.next(separator) || !fits(line)) continue;
      const auto row = row_below(line, separator);
      const auto has_value = [&](const CsvColumn& column) {
        return is_value(line.cells()[column.position - 1]);
      };
      if ((line.cells().size() < 2 && separator != blanks) || (row && !fits(*row)) ||
          std::ranges::none_of(wanted, has_value))
        continue;
      CsvHeader header{separator, {}, {}, true};
      while (header.names.size() < line.cells().size())
        header.names.push_back(std::to_string(header.names.size() + 1));
      for (const CsvColumn& column : wanted) header.places.push_back(column.position - 1);
      records = above;
      return header;
    }
    if (!above.next_line(',')) break;
  }
  records.fail(1,
               fmt::format("starts no row of numbers with {} cells or more; columns count from 1", needed));
}

/// The places of the cells that are not empty.
std::vector<std::size_t> filled_places(const CsvRecords& line) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < line.cells().size(); ++i) {
    if (!line.cells()[i].empty()) places.push_back(i);
  }
  return places;
}

bool has_number(const CsvRecords& line) {
  return line.cells().size() > 1 && std::ranges::any_of(line.cells(), looks_like_number);
}

/// A percentage too, so that it is refused as one.
bool looks_like_quantity(std::string_view cell) { return looks_like_number(cell.substr(0, cell.find('%'))); }

/// Of a table whose first two lines with numbers are `first` and `second`, with `above` before them.
CsvHeader header_of_numbers(CsvRecords& above, const CsvRecords& first, const CsvRecords& second,
                            char separator) {
  const std::vector<std::size_t> words = filled_places(above), upper = filled_places(first),
                                 lower = filled_places(second);
  const std::size_t left = std::min(upper.front(), lower.front()),
                    right = std::max(upper.back(), lower.back());
  const bool has_words = words.size() > 1 && words.back() >= right;
  const bool is_grid = !has_words && right > left + 1 && !looks_like_number(first.cells()[left]);
  if (is_grid) above = first;
  CsvHeader header{separator, has_words || is_grid ? header_names(above) : std::vector<std::string>(), {}};
  header.names.resize(std::max(header.names.size(), right + 1));
  for (std::size_t place = left; place <= (has_words ? words.back() : right); ++place) {
    if (header.names[place].empty()) header.names[place] = fmt::format("column {}", place + 1);
    header.places.push_back(place);
  }
  return header;
}

}  // namespace

bool looks_like_number(std::string_view cell) {
  return cell.find_first_of("0123456789") != std::string_view::npos &&
         cell.find_first_not_of("0123456789+-.,eE' \u2212\u00A0\u202F") == std::string_view::npos &&
         cell.find_first_of("eE") != 0;
}

CsvHeader find_header_of_numbers(CsvRecords& records) {
  for (const char separator : {';', '\t', '|', ',', blanks}) {
    CsvRecords above = records;
    std::optional<CsvRecords> first;
    for (CsvRecords line = records; line.line() < most_title_lines && line.next_line(separator);) {
      if (filled_places(line).empty()) continue;
      if (!has_number(line)) {
        above = line, first.reset();
      } else if (first && looks_like_quantity(line.cells()[filled_places(line).front()])) {
        return header_of_numbers(records = above, *first, line, separator);
      } else if (!first) {
        first = line;
      }
    }
  }
  records.fail(
      1, "needs two or more rows of numbers, in columns that commas, semicolons, tabs or spaces separate");
}

CsvHeader find_header(CsvRecords& records, const std::vector<CsvColumn>& wanted) {
  std::vector<CsvColumn> named = wanted;
  std::erase_if(named, [](const CsvColumn& column) { return column.position > 0; });
  if (named.empty()) return find_first_row(records, wanted);
  const CsvRecords start = records;
  CsvHeader header = likeliest_header(records, named);
  if (header.names.empty()) return header;
  if (count_named(header.names, named) < std::ssize(named)) try_blanks(start, named, records, header);
  if (count_named(header.names, named) < std::ssize(named) &&
      std::ranges::all_of(header.names,
                          [](const std::string& name) { return name.empty() || is_value(name); })) {
    records.fail(
        R"(holds values, so the file has no header; give its columns by their positions from 1, as numbers )"
        R"(without quotes, as in "time": 1, "observations": [2, 3])");
  }
  if (has_row_names(records, header)) header.names.insert(header.names.begin(), "");
  std::vector<std::string> problems;
  for (const CsvColumn& column : wanted) {
    const auto places = column.position == 0                     ? places_named(header.names, column.name)
                        : column.position <= header.names.size() ? std::vector{column.position - 1}
                                                                 : std::vector<std::size_t>();
    if (places.empty())
      problems.push_back(
          fmt::format("has no column '{}'; {}", column.name, suggest(column.name, header.names)));
    if (places.size() > 1)
      problems.push_back(fmt::format("has several columns '{}'; rename one", column.name));
    header.places.push_back(places.empty() ? 0 : places[0]);
  }
  if (!problems.empty()) records.fail(fmt::to_string(fmt::join(problems, " It also ")));
  return header;
}

}  // namespace filterbench::host
