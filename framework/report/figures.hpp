// Which figures a study gets. Each shows the best few cells of a ranking, in the same colours throughout.
#pragma once

#include "figure.hpp"
#include "results/details.hpp"
#include "results/ranking.hpp"

namespace filterbench::host {

/// The cells that the figures of one system or problem show.
struct FigureGroup {
  const Results& results;
  std::string name;
  const Ranking* ranking;          ///< null in a study without measures
  std::vector<std::size_t> cells;  ///< best first

  /// A cell's name in a key, with its failed and diverged episodes.
  [[nodiscard]] std::string key(std::size_t cell) const;
  /// A sentence if some cells are left out.
  [[nodiscard]] std::string selection() const;
  [[nodiscard]] Axis axis_of(const Reported& measure) const;
};

/// Half the width of a 95% interval.
double interval_of(double standard_error, int count);

void add_score_figures(const FigureGroup& group, std::vector<Figure>& figures);
void add_episode_figures(const FigureGroup& group, std::vector<Figure>& figures);
void add_gain_figures(const FigureGroup& group, std::vector<Figure>& figures);
/// Over the whole study.
void add_parameter_sweep_figures(const FigureGroup& group, std::vector<Figure>& figures);
void add_learning_figures(const FigureGroup& group, std::vector<Figure>& figures);

inline constexpr std::size_t most_figure_groups = 6;
/// Of a group, the best cells that get figures of their first episode.
inline constexpr std::size_t most_cells_in_detail = 2;

/// Those whose details the figures show.
DetailedCells cells_in_figures(const Results& results, std::span<const Ranking> rankings);

std::vector<Figure> compose_figures(const Results& results, std::span<const Ranking> rankings);

}  // namespace filterbench::host
