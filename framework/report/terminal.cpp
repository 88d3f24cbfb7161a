#include "terminal.hpp"

#include <fmt/format.h>

#include <numeric>

namespace filterbench::host {
namespace {

using Table = std::vector<std::vector<std::string>>;

constexpr std::size_t line_width = 120;

std::size_t letters(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

std::vector<std::size_t> column_widths(const Table& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], letters(row[c]));
  }
  return widths;
}

/// The mean, to the second digit of its standard error.
std::string format_estimate(const SummaryRow& row) {
  if (row.count == 0) return "failed";
  std::string text = fmt::format("{:.7g}", row.mean);
  if (row.standard_error > 1e-9 * abs(row.mean)) {
    const int decimals = 1 - static_cast<int>(std::floor(std::log10(row.standard_error)));
    text = decimals < -4 || decimals > 7
               ? fmt::format("{:.3e} ± {:.1e}", row.mean, row.standard_error)
               : fmt::format("{0:.{2}f} ± {1:.{2}f}", row.mean, row.standard_error, std::max(decimals, 0));
  }
  return row.failed > 0 ? fmt::format("{} ({} failed)", text, row.failed) : text;
}

Table tabulate(const Summary& summary, const Labels& columns, const std::string& over) {
  Table rows{{columns.begin(), columns.end()}};
  const Labels* cell = nullptr;
  for (const SummaryRow& row : summary) {
    if (row.over != over) continue;
    if (cell == nullptr || *cell != row.labels) rows.emplace_back(row.labels.begin(), row.labels.end());
    cell = &row.labels;
    if (rows.size() == 2)
      rows[0].push_back(row.unit.empty() ? row.measure : fmt::format("{} ({})", row.measure, row.unit));
    rows.back().push_back(format_estimate(row));
    if (!row.advantage.empty()) rows.back()[1] = row.labels[1] + " *";
  }
  return rows;
}

/// Repeats the labels beside as many measures as fit on a line.
std::string format_in_panels(const Table& rows, std::size_t labels) {
  const auto widths = column_widths(rows);
  const auto width_of = [&](std::size_t from, std::size_t to) {
    return std::reduce(&widths[from], widths.data() + to) + 2 * (to - from);
  };
  std::string text;
  for (std::size_t first = labels, end = first; first < widths.size(); first = end) {
    for (++end; end < widths.size() && width_of(0, labels) + width_of(first, end + 1) <= line_width;) ++end;
    Table panel;
    for (const auto& row : rows) {
      auto& line = panel.emplace_back(row.data(), row.data() + labels);
      line.insert(line.end(), row.data() + first, row.data() + end);
    }
    text += format_table(panel, labels) + "\n";
  }
  return text;
}

}  // namespace

std::string format_table(const Table& rows, std::size_t text_columns) {
  const auto widths = column_widths(rows);
  std::string text;
  const auto add_line = [&](auto entry) {
    for (std::size_t c = 0; c < widths.size(); ++c) {
      const std::string cell = entry(c), padding(widths[c] - letters(cell), ' ');
      text += c < text_columns ? cell + padding : padding + cell;
      text += "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  };
  for (const auto& row : rows) {
    add_line([&](std::size_t c) { return row[c]; });
    if (&row == rows.data()) add_line([&](std::size_t c) { return std::string(widths[c], '-'); });
  }
  return text;
}

std::string format_summary(const Summary& summary, const Labels& columns) {
  if (summary.empty()) return "";
  const bool has_time = std::ranges::count(summary, "time", &SummaryRow::over) > 0;
  const int episodes = summary[0].count + summary[0].failed;
  const std::string spread =
      fmt::format("mean ± standard error of {} {}", episodes, has_time ? "episodes" : "trials");
  const auto section = [&](const std::string& title, const std::string& over) {
    return fmt::format("{}{}\n\n{}", title, episodes > 1 ? ": " + spread : "",
                       format_in_panels(tabulate(summary, columns, over), columns.size()));
  };
  if (has_time) return section("At the last step", "final") + section("Averaged over the steps", "time");
  const auto marked =
      std::ranges::find_if(summary, [](const SummaryRow& row) { return !row.advantage.empty(); });
  return section("Gains", "final") + (marked == summary.end() ? "" : "* " + marked->advantage + "\n\n");
}

}  // namespace filterbench::host
