// Figures of the first episode: estimates, trajectories, and the density as it evolves.
#include <fmt/format.h>

#include "figures.hpp"

namespace filterbench::host {
namespace {

constexpr int most_states_shown = 3, most_ridges = 10, ridge_points = 500;

std::vector<Mark> marks_of(const std::vector<double>& x, const std::vector<double>& y) {
  std::vector<Mark> marks;
  for (std::size_t i = 0; i < x.size(); ++i) marks.push_back({x[i], y[i]});
  return marks;
}

/// Makes an angle continuous, and keeps the truth beside it.
void unwrap(std::vector<Mark>& estimate, std::vector<Mark>& truth, Period period) {
  for (std::size_t k = 0; k < estimate.size() && period != 0; ++k) {
    if (k > 0 && std::isfinite(estimate[k - 1].y))
      estimate[k].y = estimate[k - 1].y + wrap(estimate[k].y - estimate[k - 1].y, period);
    truth.at(k).y = estimate[k].y + wrap(truth.at(k).y - estimate[k].y, period);
  }
}

class EpisodeFigures {
 public:
  EpisodeFigures(const FigureGroup& group, std::size_t place, const Trace& trace)
      : group_(group),
        place_(static_cast<int>(place)),
        trace_(trace),
        states_(group.results.cells[group.cells[place]].states),
        name_(contender_name(group.results, group.cells[place])) {}

  void add_to(std::vector<Figure>& figures) const {
    if (trace_.steps.size() > 1) {
      for (int i = 0; i < std::min(states_.size(), most_states_shown); ++i) figures.push_back(estimate(i));
      if (states_.size() == 1 && states_.periods[0] != 0) figures.push_back(polar_path());
      if (states_.size() > 1) figures.push_back(planar_path());
    }
    if (states_.size() > 0 && !trace_.beliefs.empty()) figures.push_back(density());
  }

 private:
  [[nodiscard]] static std::vector<double> row(const Buffer& table, int i) {
    const ConstBlock block = table.block();
    return {block.row(i), block.row(i) + block.columns};
  }
  [[nodiscard]] std::vector<double> steps() const { return {trace_.steps.begin(), trace_.steps.end()}; }

  [[nodiscard]] Figure start(const std::string& kind, const std::string& caption, Axis x, Axis y) const {
    return {group_.name, fmt::format("{} {} {}", kind, group_.name, name_),
            fmt::format("{}{}: {}", name_, group_.results.is_on_one_log() ? "" : ", first episode", caption),
            std::move(x), std::move(y)};
  }

  [[nodiscard]] Axis state_axis(int i) const {
    if (!states_.units[i].empty()) return {fmt::format("{} ({})", states_.names[i], states_.units[i])};
    return {states_.names[i] + (states_.periods[i] != 0 ? " (rad)" : " (the model's units)")};
  }

  [[nodiscard]] Figure estimate(int i) const {
    const std::vector<double>& times = trace_.times;
    Figure figure =
        start("estimate " + states_.names[i],
              fmt::format("the estimate of {}, within two standard deviations.", states_.names[i]),
              {times == steps() ? "step" : "time (the model's units)"}, state_axis(i));
    auto mean = marks_of(times, row(trace_.mean, i));
    const auto sd = row(trace_.sd, i);
    for (std::size_t k = 0; k < mean.size(); ++k) mean[k].spread = 2 * sd.at(k);
    auto truth = marks_of(times, row(trace_.truth, i));
    unwrap(mean, truth, states_.periods[i]);
    const bool has_gaps = std::ranges::any_of(truth, [](const Mark& mark) { return std::isnan(mark.y); });
    figure.series = {{"estimate", Series::band, place_, mean},
                     {"truth", has_gaps ? Series::dots : Series::line, Series::neutral, truth}};
    return figure;
  }

  [[nodiscard]] Figure polar_path() const {
    Figure figure =
        start("polar", "the angle and its estimate. The radius is the step.", {states_.names[0]}, {"step"});
    figure.shape = Figure::polar;
    figure.series = {{"estimate", Series::line, place_, marks_of(row(trace_.mean, 0), steps())},
                     {"truth", Series::line, Series::neutral, marks_of(row(trace_.truth, 0), steps())}};
    return figure;
  }

  [[nodiscard]] Figure planar_path() const {
    const auto named = [&](const char* name, int otherwise) {
      const auto place = static_cast<int>(std::ranges::find(states_.names, name) - states_.names.begin());
      return place < std::min(states_.size(), Trace::most_rows) ? place : otherwise;
    };
    const int x = named("x", 0), y = named("y", x == 1 ? 0 : 1);
    Figure figure = start("path", "the trajectory; a dot marks each start.", state_axis(x), state_axis(y));
    const auto add = [&](const std::string& title, int colour, const std::vector<Mark>& marks) {
      figure.series.push_back({title, Series::line, colour, marks});
      figure.series.push_back({"", Series::bars, colour, {marks.at(0)}});
    };
    for (const Path& path : trace_.paths)
      add(path.name, static_cast<int>(figure.series.size() / 2), marks_of(path.x, path.y));
    if (figure.series.empty()) {
      add("estimate", place_, marks_of(row(trace_.mean, x), row(trace_.mean, y)));
      add("truth", Series::neutral, marks_of(row(trace_.truth, x), row(trace_.truth, y)));
    } else {
      figure.x = {"x (the model's units)"}, figure.y = {"y (the model's units)"};
    }
    if (!trace_.paths.empty() || states_.names[y] == "y") figure.shape = Figure::square;
    return figure;
  }

  /// The first state's marginal as a sum of bumps. Points are smoothed by a third of Silverman's width.
  [[nodiscard]] std::vector<Mark> bumps_of(const Snapshot& belief) const {
    const bool is_mixture = belief.form == Form::mixture;
    std::vector<Mark> bumps;
    for (int c = 0; c < belief.places.columns; ++c) {
      const Mark bump{belief.places(0, c), static_cast<float>(belief.weights(0, c)),  // as it is stored
                      is_mixture ? std::sqrt(belief.covariances(0, c)) : 0};
      if (std::isfinite(bump.x + bump.y)) bumps.push_back(bump);
    }
    if (!is_mixture && !bumps.empty()) {
      const double mode = std::ranges::max(bumps, {}, &Mark::y).x;
      double variance = 0, squares = 0;
      for (const Mark& bump : bumps)
        variance += bump.y * square(wrap(bump.x - mode, states_.periods[0])), squares += square(bump.y);
      for (Mark& bump : bumps) bump.spread = 0.35 * std::sqrt(variance) * std::pow(squares, 0.2);
    }
    return bumps;
  }

  [[nodiscard]] Figure density() const {
    Figure figure =
        start("density",
              fmt::format("the density of {} as it evolves, each scaled to one height.", states_.names[0]),
              state_axis(0), {"step"});
    const std::vector<Snapshot>& beliefs = trace_.beliefs;
    const std::size_t stride = (beliefs.size() + most_ridges - 1) / most_ridges;
    const Period period = states_.periods[0];
    std::vector<std::pair<double, std::vector<Mark>>> ridges;
    const auto means = row(trace_.mean, 0);
    const double centre = period != 0 && std::isfinite(means.at(means.size() - 1)) ? means.back() : 0;
    double least = period != 0 ? centre - period / 2 : infinity,
           most = period != 0 ? centre + period / 2 : -infinity;
    for (std::size_t i = 0; i < beliefs.size(); i += stride) {
      for (const Mark& bump : ridges.emplace_back(beliefs[i].step, bumps_of(beliefs[i])).second) {
        if (period != 0 || bump.y < 1e-3) continue;
        least = std::min(least, bump.x - 3 * bump.spread), most = std::max(most, bump.x + 3 * bump.spread);
      }
    }
    const double spacing = (most - least) / ridge_points,
                 height = ridges.size() > 1 ? 0.9 * (ridges[1].first - ridges[0].first) : 1;
    for (const auto& [step, bumps] : ridges) {
      Series& ridge = figure.series.emplace_back(figure.series.empty() ? "density" : "", Series::line, 0);
      for (int i = 0; i <= ridge_points; ++i) {
        Mark& mark = ridge.marks.emplace_back(least + i * spacing, 0);
        for (const Mark& bump : bumps) {
          const double width = std::max(bump.spread, spacing), z = wrap(mark.x - bump.x, period) / width;
          if (abs(z) < 6) mark.y += bump.y / width * std::exp(-0.5 * z * z);
        }
      }
      const double peak = std::ranges::max(ridge.marks, {}, &Mark::y).y;
      for (Mark& mark : ridge.marks) mark.y = step + height * mark.y / peak;
    }
    Series truth{"truth", Series::dots, Series::neutral, marks_of(row(trace_.truth, 0), steps())};
    std::erase_if(truth.marks, [&](const Mark& mark) {
      return std::ranges::none_of(ridges, [&](const auto& ridge) { return ridge.first == mark.y; });
    });
    for (Mark& mark : truth.marks) mark.x = centre + wrap(mark.x - centre, period);
    figure.series.push_back(truth);
    return figure;
  }

  const FigureGroup& group_;
  int place_;
  const Trace& trace_;
  const Space& states_;
  std::string name_;
};

}  // namespace

void add_episode_figures(const FigureGroup& group, std::vector<Figure>& figures) {
  for (std::size_t place = 0; place < std::min(group.cells.size(), most_cells_in_detail); ++place) {
    const std::vector<Trace>& traces = group.results.outcomes[group.cells[place]].traces;
    if (!traces.empty()) EpisodeFigures(group, place, traces[0]).add_to(figures);
  }
}

}  // namespace filterbench::host
