// Figures of the means over all episodes.
#include <fmt/format.h>

#include "answer.hpp"
#include "figures.hpp"
#include "tables.hpp"

namespace filterbench::host {
namespace {

constexpr std::size_t most_ranked = 25, most_curve_points = 500;

const Reported& objective_of(const FigureGroup& group) {
  return group.results.cells[0].measures[group.results.objective_measure()];
}

Mark mark_of(double x, const SummaryRow& row) {
  return {x, row.mean, interval_of(row.standard_error, row.count)};
}

Figure ranking_figure(const FigureGroup& group) {
  Figure figure{group.name,
                "ranking " + group.name,
                fmt::format("The {}, best first, with 95% intervals of each mean. Paired differences are "
                            "sharper; see the ranking.",
                            objective_in_words(group.results)),
                group.axis_of(objective_of(group)),
                {},
                {{"", Series::sideways_bars, 0}}};
  for (const Standing& standing : group.ranking->standings) {
    if (figure.rows.size() == most_ranked) break;
    if (standing.rank == 0) break;
    const Mark mark =
        mark_of(-static_cast<double>(figure.rows.size()), group.results.objective_row(standing.cell));
    figure.series[0].marks.push_back({mark.y, mark.x, mark.spread});
    figure.rows.push_back(group.key(standing.cell));
  }
  if (group.ranking->standings.size() > most_ranked)
    figure.caption +=
        fmt::format(" The best {} of {} cells are shown.", most_ranked, group.ranking->standings.size());
  return figure;
}

Figure cost_figure(const FigureGroup& group) {
  const Results& results = group.results;
  Figure figure{
      group.name,
      "cost " + group.name,
      fmt::format("Accuracy against cost: the {} and the time of the {}.", objective_in_words(results),
                  results.of_filters() ? "filter and controller, with any training shared out" : "gain"),
      {results.of_filters() ? "CPU time per episode (ms)" : "CPU time per trial (ms)", true},
      group.axis_of(objective_of(group)),
      {{"the others", Series::dots, Series::neutral}}};
  for (const Standing& standing : group.ranking->standings) {
    const std::size_t cell = standing.cell;
    const Mark mark = mark_of(1e3 * cost_of(results, cell), results.objective_row(cell));
    const auto place = static_cast<int>(std::ranges::find(group.cells, cell) - group.cells.begin());
    if (place < std::ssize(group.cells))
      figure.series.push_back(
          {group.key(cell) + (results.cells[cell].plain ? ", plain" : ""), Series::bars, place, {mark}});
    else
      figure.series[0].marks.push_back({mark.x, mark.y});
  }
  return figure;
}

/// The mean of one measure at each step, for each cell of the group.
using Curves = std::vector<std::vector<Mark>>;

std::vector<Curves> curves_of(const FigureGroup& group) {
  const auto& measures = group.results.cells[0].measures;
  std::vector<Curves> curves(measures.size());
  for (std::size_t m = 0; m < measures.size(); ++m) {
    for (const std::size_t cell : group.cells) {
      const std::vector<Tally>& steps = group.results.outcomes[cell].measures[m].steps;
      const std::size_t stride = 1 + std::ranges::count_if(steps, [](const Tally& step) {
                                       return step.count > 0;
                                     }) / most_curve_points;
      auto& curve = curves[m].emplace_back();
      for (std::size_t k = 0, scored = 0; k < steps.size(); ++k) {
        if (steps[k].count == 0 || scored++ % stride != 0) continue;
        const auto [mean, standard_error] = measures[m].estimate(steps[k]);
        curve.push_back(
            {static_cast<double>(k), mean, interval_of(standard_error, static_cast<int>(steps[k].count))});
      }
    }
  }
  return curves;
}

Figure step_figure(const FigureGroup& group, const std::vector<Curves>& curves, std::size_t m) {
  const auto& measures = group.results.cells[0].measures;
  const Reported& measure = measures[m];
  const bool of_ratio = measure.meaning == Meaning::ratio;
  Figure figure{group.name,
                fmt::format("steps {} {}", measure.name, group.name),
                fmt::format("{}{} against the step{}.{}{}", of_ratio ? "Filter consistency: " : "",
                            measure.name, group.results.episodes() > 1 ? ", with 95% bands" : "",
                            of_ratio ? " Above 1 a filter is overconfident." : "", group.selection()),
                {"step"},
                group.axis_of(measure)};
  if (measure.cumulative) figure.y.logarithmic = false;
  for (int i = 0; i < std::ssize(group.cells); ++i)
    figure.series.push_back({group.key(group.cells[i]), Series::band, i, curves[m][i]});
  if (const auto& curve = curves[m][0]; of_ratio && !curve.empty())
    figure.series.push_back(
        {"consistent", Series::line, Series::neutral, {{curve.front().x, 1}, {curve.back().x, 1}}});
  for (std::size_t bound = 0; bound < measures.size(); ++bound) {
    if (measures[bound].meaning == Meaning::reference && measures[bound].name.ends_with("-" + measure.name))
      figure.series.push_back({measures[bound].name, Series::line, Series::neutral, curves[bound][0]});
  }
  return figure;
}

/// Without nees: what each filter claims, against how well it predicts the truth.
void add_honesty_figure(const FigureGroup& group, std::vector<Figure>& figures) {
  const auto& measures = group.results.cells[0].measures;
  const auto score = std::ranges::find(measures, Meaning::log_loss, &Reported::meaning);
  if (score == measures.end() || std::ranges::count(measures, Meaning::ratio, &Reported::meaning) > 0) return;
  const auto claim = std::ranges::find_if(measures, [&](const Reported& other) {
    return other.meaning == Meaning::claim && other.unit == score->unit;
  });
  if (claim == measures.end()) return;
  Figure& figure =
      figures.emplace_back(group.name, "consistency " + group.name,
                           fmt::format("Filter consistency at the last step. A filter far above the line "
                                       "claims more than it knows. For an exact filter, nll equals the "
                                       "Shannon entropy, which renyi2 trails by about 0.22 bit per state.{}",
                                       group.selection()),
                           group.axis_of(*claim), group.axis_of(*score));
  Series diagonal{"equal", Series::line, Series::neutral};
  for (int i = 0; i < std::ssize(group.cells); ++i) {
    const double claimed = group.results.row(group.cells[i], claim - measures.begin(), "final").mean;
    figure.series.push_back(
        {group.key(group.cells[i]),
         Series::bars,
         i,
         {mark_of(claimed, group.results.row(group.cells[i], score - measures.begin(), "final"))}});
    if (std::isfinite(claimed))
      diagonal.marks.insert(diagonal.marks.end(),
                            {{claimed - 0.1, claimed - 0.1}, {claimed + 0.1, claimed + 0.1}});
  }
  std::ranges::sort(diagonal.marks, {}, &Mark::x);
  figure.series.push_back(diagonal);
}

}  // namespace

void add_score_figures(const FigureGroup& group, std::vector<Figure>& figures) {
  if (group.ranking->standings.size() > 1) {
    figures.push_back(ranking_figure(group));
    figures.push_back(cost_figure(group));
  }
  if (!group.results.of_filters()) return;
  const auto curves = curves_of(group);
  const auto& measures = group.results.cells[0].measures;
  for (std::size_t m = 0; m < measures.size(); ++m) {
    const bool repeats =
        measures[m].belief == Scored::referee && measures[m].name != group.results.objective.measure;
    const bool ever_scores = std::ranges::any_of(curves[m], [](const auto& curve) {
      return curve.size() > 1 && std::ranges::any_of(curve, [](const Mark& mark) { return mark.y != 0; });
    });
    if (!repeats && ever_scores && measures[m].meaning != Meaning::reference)
      figures.push_back(step_figure(group, curves, m));
  }
  add_honesty_figure(group, figures);
}

}  // namespace filterbench::host
