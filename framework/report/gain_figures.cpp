// The estimated gain against the exact one, in the first trial.
#include <fmt/format.h>

#include "details.hpp"
#include "figures.hpp"
#include "results/csv_writer.hpp"

namespace filterbench::host {

void add_gain_figures(const FigureGroup& group, std::vector<Figure>& figures) {
  enum Column : std::uint8_t { index, axis, x, estimate, exact };
  constexpr int most_particles_shown = 1000;
  std::vector<std::string> openings;
  for (const std::size_t cell : group.cells)
    openings.push_back(CsvWriter::opening(group.results.cells[cell].labels));
  const auto rows = rows_after(group.folder / "gains.csv", openings);
  const bool on_a_line = std::ranges::all_of(rows[0], [](const auto& row) { return row[axis] == 0; });
  const auto series_of = [&](int place, Column column, const std::string& title, int colour) {
    Series series{title, on_a_line ? Series::line : Series::dots, colour};
    for (const auto& row : rows[place]) {
      if (row[axis] == 0 && row[index] < most_particles_shown && std::isfinite(row[x]))
        series.marks.push_back({row[x], row[column]});
    }
    std::ranges::sort(series.marks, {}, &Mark::x);
    return series;
  };
  Figure& figure = figures.emplace_back(
      group.name, "gain " + group.name,
      fmt::format("The gain at the particles of the first trial{}.{}",
                  on_a_line ? "" : ", along the first axis", group.selection()),
      Axis{on_a_line ? "x (state units)" : "x1 (state units)"}, Axis{"gain K (forcing units × state units)"});
  for (int place = 0; place < std::ssize(group.cells); ++place)
    figure.series.push_back(series_of(place, estimate, group.key(group.cells[place]), place));
  figure.series.push_back(series_of(0, exact, "exact", Series::neutral));
}

}  // namespace filterbench::host
