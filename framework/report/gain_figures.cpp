// The estimated gain against the exact one, in the first trial.
#include <fmt/format.h>

#include "figures.hpp"

namespace filterbench::host {

void add_gain_figures(const FigureGroup& group, std::vector<Figure>& figures) {
  constexpr int most_particles_shown = 1000;
  const auto& best = group.results.outcomes[group.cells[0]].gains;
  const bool on_a_line = !best || best->x.block().rows == 1;
  const auto series_of = [&](int place, Buffer GainTrace::* values, const std::string& title, int colour) {
    Series series{title, on_a_line ? Series::line : Series::dots, colour};
    const auto& trial = group.results.outcomes[group.cells[place]].gains;
    for (int i = 0; trial && i < std::min(trial->x.block().columns, most_particles_shown); ++i) {
      const double x = trial->x.block()(0, i);
      if (std::isfinite(x)) series.marks.push_back({x, ((*trial).*values).block()(0, i)});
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
    figure.series.push_back(series_of(place, &GainTrace::estimate, group.key(group.cells[place]), place));
  figure.series.push_back(series_of(0, &GainTrace::exact, "exact", Series::neutral));
}

}  // namespace filterbench::host
