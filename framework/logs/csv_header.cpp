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

}  // namespace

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
