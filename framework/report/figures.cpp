#include "figures.hpp"

#include <fmt/format.h>

#include <set>

#include "tables.hpp"

namespace filterbench::host {
namespace {

/// The best of each swept plugin first, so that one sweep does not crowd out the rest.
std::vector<std::size_t> cells_to_show(const Results& results, const Ranking& ranking) {
  std::map<std::pair<std::string, std::string>, int> seen;
  std::vector<std::pair<int, std::size_t>> turns;
  for (std::size_t place = 0; place < ranking.standings.size(); ++place) {
    const std::size_t cell = ranking.standings[place].cell;
    const auto stem = [&](int column) {
      return results.cells[cell].labels[column].substr(0, results.cells[cell].labels[column].find('['));
    };
    if (results.outcomes[cell].error.empty()) turns.emplace_back(seen[{stem(1), stem(2)}]++, place);
  }
  std::ranges::sort(turns);
  turns.resize(std::min<std::size_t>(turns.size(), most_series));
  std::ranges::sort(turns, {}, [](const auto& turn) { return turn.second; });
  std::vector<std::size_t> cells;
  for (const auto& [turn, place] : turns) cells.push_back(ranking.standings[place].cell);
  return cells;
}

/// One for each ranking of filters or of smoothers; or for each problem, at its last particle count.
std::vector<FigureGroup> groups_of(const Results& results, std::span<const Ranking> rankings) {
  std::vector<FigureGroup> groups;
  for (std::size_t i = 0; i < rankings.size() && groups.size() < most_figure_groups; ++i) {
    const auto subject = [&](std::size_t ranking) {
      return results.cells[rankings[ranking].standings[0].cell].labels[0];
    };
    if (!results.of_filters() && i + 1 < rankings.size() && subject(i + 1) == subject(i)) continue;
    groups.push_back({results, rankings[i].name, &rankings[i], cells_to_show(results, rankings[i])});
  }
  for (std::size_t cell = 0; rankings.empty() && cell < results.cells.size(); ++cell) {
    const std::string& subject = results.cells[cell].labels[0];
    if (groups.empty() || groups.back().name != subject) groups.push_back({results, subject, nullptr, {}});
    if (groups.back().cells.size() < most_series) groups.back().cells.push_back(cell);
  }
  std::vector<FigureGroup> shown;
  for (const FigureGroup& group : groups) {
    if (!group.cells.empty() && shown.size() < most_figure_groups) shown.push_back(group);
  }
  return shown;
}

void make_names_safe(std::vector<Figure>& figures) {
  std::set<std::string> taken;
  for (Figure& figure : figures) {
    std::string stem;
    for (const unsigned char letter : figure.name.substr(0, 120)) {
      if (std::isalnum(letter) != 0)
        stem += static_cast<char>(std::tolower(letter));
      else if (!stem.ends_with('-'))
        stem += '-';
    }
    if (stem.ends_with('-')) stem.pop_back();
    figure.name = stem;
    for (int copy = 2; !taken.insert(figure.name).second; ++copy)
      figure.name = fmt::format("{}-{}", stem, copy);
  }
}

}  // namespace

std::string FigureGroup::key(std::size_t cell) const {
  return contender_name(results, cell) + (results.cells[cell].advantage.empty() ? "" : " *") +
         (ranking != nullptr ? casualties(results.objective_row(cell)) : "");
}

std::string FigureGroup::selection() const {
  if (ranking == nullptr || ranking->standings.size() == cells.size()) return "";
  return fmt::format(" Of {1} cells, {0} are shown: the best of each plugin first.", cells.size(),
                     ranking->standings.size());
}

Axis FigureGroup::axis_of(const Reported& measure) const {
  const char* unit = !measure.unit.empty()               ? ""
                     : measure.meaning == Meaning::ratio ? " (dimensionless)"
                                                         : " (the model's units)";
  return {measure.title() + unit, !measure.is_logarithmic()};
}

double interval_of(double standard_error, int count) {
  return count > 1 ? critical_t(0.05, count - 1) * standard_error : 0;
}

DetailedCells cells_in_figures(const Results& results, std::span<const Ranking> rankings) {
  DetailedCells cells;
  for (const FigureGroup& group : groups_of(results, rankings)) {
    for (std::size_t place = 0; place < group.cells.size(); ++place) {
      cells.curves.push_back(group.cells[place]);
      if (place < most_cells_in_detail) cells.traces.push_back(group.cells[place]);
    }
  }
  return cells;
}

std::vector<Figure> compose_figures(const Results& results, std::span<const Ranking> rankings) {
  std::vector<Figure> figures;
  const FigureGroup whole{results, "", nullptr, {}};
  if (!rankings.empty()) add_parameter_sweep_figures(whole, figures);
  for (const FigureGroup& group : groups_of(results, rankings)) {
    if (group.ranking != nullptr) add_score_figures(group, figures);
    (results.of_filters() ? add_episode_figures : add_gain_figures)(group, figures);
  }
  add_learning_figures(whole, figures);
  make_names_safe(figures);
  return figures;
}

}  // namespace filterbench::host
