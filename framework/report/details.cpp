#include "details.hpp"

#include <charconv>
#include <fstream>

#include "results/files.hpp"

namespace filterbench::host {
namespace {

constexpr std::size_t numbers_per_row = 5;

void for_each_line(const std::filesystem::path& file, std::span<const std::string> openings, auto visit) {
  std::ifstream in(file);
  std::size_t latest = 0;  // rows come in runs
  for (std::string line; !openings.empty() && std::getline(in, line);) {
    for (std::size_t tried = 0; tried < openings.size(); ++tried, latest = (latest + 1) % openings.size()) {
      if (!line.starts_with(openings[latest])) continue;
      visit(latest, line);
      break;
    }
  }
}

}  // namespace

std::vector<std::vector<std::vector<double>>> rows_after(const std::filesystem::path& file,
                                                         std::span<const std::string> openings) {
  std::vector<std::vector<std::vector<double>>> all(openings.size());
  for_each_line(file, openings, [&](std::size_t opening, const std::string& line) {
    auto& row = all[opening].emplace_back(numbers_per_row, not_a_number);
    const char *at = line.data() + openings[opening].size(), *end = line.data() + line.size();
    for (double& number : row) {
      at = std::from_chars(at, end, number).ptr;
      if (at == end || *at != ',') break;
      ++at;
    }
  });
  return all;
}

std::vector<Json> first_traces(const std::filesystem::path& folder, const Results& results,
                               std::span<const std::size_t> cells) {
  std::vector<std::string> openings;
  for (const std::size_t cell : cells)
    openings.push_back(trace_opening(results, results.cells[cell].labels, 0));
  std::vector<Json> traces(cells.size());
  for_each_line(folder / "traces.jsonl", openings, [&](std::size_t opening, const std::string& line) {
    Faults ignored;
    traces[opening] = parse_within_limits(line, ignored);
  });
  return traces;
}

}  // namespace filterbench::host
