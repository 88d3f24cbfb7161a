#include "csv_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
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

/// A row of several cells that starts with a number. The heading of a grid does too, but beside an empty
/// corner.
bool starts_numbers(const CsvRecords& line, char separator) {
  const std::vector<std::size_t> places = filled_places(line);
  if (line.cells().size() < 2 || places.empty() || !looks_like_number(line.cells()[places[0]])) return false;
  for (CsvRecords below = line; below.next_line(separator);) {
    if (const auto next = filled_places(below); !next.empty())
      return next[0] >= places[0] && std::max(places.size(), next.size()) > 1 &&
             looks_like_number(below.cells()[next[0]]);
  }
  return true;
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
    for (CsvRecords line = records; line.line() < most_title_lines && line.next_line(separator);) {
      if (filled_places(line).empty()) continue;
      if (!starts_numbers(line, separator)) {
        above = line;
        continue;
      }
      const std::vector<std::size_t> filled = filled_places(line), headed = filled_places(above);
      const bool has_header = headed.size() > 1 && headed.back() >= filled.back();
      CsvHeader header{
          separator, has_header ? header_names(above) : std::vector<std::string>(line.cells().size()), {}};
      for (std::size_t place = filled.front(); place <= (has_header ? headed : filled).back(); ++place) {
        if (header.names[place].empty()) header.names[place] = fmt::format("column {}", place + 1);
        header.places.push_back(place);
      }
      records = above;
      return header;
    }
  }
  records.fail(1, "has no rows of numbers; separate the columns with commas, semicolons or tabs");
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
