#include "csv_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <optional>
#include <tuple>

#include "scenario/faults.hpp"

namespace filterbench::host {
namespace {

constexpr int most_title_lines = 200;

/// A header may be written as a remark, so the # of its first name is optional.
std::string_view without_hash(std::string_view name) {
  name.remove_prefix(std::min(name.size(), name.find_first_not_of("# ")));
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
    const std::string_view found = i == 0 && !name.starts_with('#') ? without_hash(names[i]) : names[i];
    if (boost::iequals(found, name)) (found == name ? exact : loose).push_back(i);
  }
  return exact.empty() ? loose : exact;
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
      const auto is_named = [&](const CsvColumn& column) {
        return !places_named(names, column.name).empty();
      };
      const std::ptrdiff_t found = std::ranges::count_if(wanted, is_named);
      const std::tuple merit(found, is_plain && found == std::ssize(wanted), names.size());
      if (merit <= best || line.text().empty()) continue;
      best = merit, records = line;
      header = {separator, std::move(names), {}};
    }
    above.next_line(',');
    if (std::get<0>(best) == std::ssize(wanted) && is_plain && !above.text().empty()) break;
  }
  return header;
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
  for (const char separator : {';', '\t', '|', ','}) {
    CsvRecords above = records;
    std::optional<CsvRecords> first;
    for (CsvRecords line = records; line.line() < most_title_lines && line.next_line(separator);) {
      if (filled_places(line).empty()) continue;
      if (!has_number(line)) {
        above = line, first.reset();
      } else if (first && looks_like_number(line.cells()[filled_places(line).front()])) {
        return header_of_numbers(records = above, *first, line, separator);
      } else if (!first) {
        first = line;
      }
    }
  }
  records.fail(1, "needs two or more rows of numbers, in columns that commas, semicolons or tabs separate");
}

CsvHeader find_header(CsvRecords& records, const std::vector<CsvColumn>& wanted) {
  CsvHeader header = likeliest_header(records, wanted);
  if (header.names.empty()) return header;
  std::vector<std::string> problems;
  for (const CsvColumn& column : wanted) {
    const auto places = places_named(header.names, column.name);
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
