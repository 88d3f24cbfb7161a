// What a belief says of some of the states alone, in the belief's own form.
#pragma once

#include <vector>

#include "filterbench/belief/moments.hpp"

namespace filterbench {

class Marginal {
 public:
  /// `periods` are those of every state. `states` may be in any order, except that both of a grid's must
  /// ascend.
  Marginal(std::vector<int> states, Periods periods);

  [[nodiscard]] const std::vector<int>& states() const { return states_; }
  [[nodiscard]] Periods periods() const { return periods_; }
  /// Whether it is every state in order, so that `of` returns its argument.
  [[nodiscard]] bool is_whole() const { return is_whole_; }

  /// Both results last until the next call.
  Belief of(const Belief& belief);
  ConstBlock of(ConstBlock states);

  /// The latest mixture and states, with adjoints attached.
  void track(Mixture& mixture, ConstBlock& states);
  /// Adds those adjoints to the ones of the originals.
  void pull_back(const Mixture& mixture, const Mixture& marginal, ConstBlock states, ConstBlock chosen) const;

 private:
  template <Pass pass>
  void select_rows(ConstBlock from, Block to) const;
  template <Pass pass>
  void of_mixture(const Mixture& from, const Mixture& to) const;
  [[nodiscard]] Points of_grid(Points grid, Buffer& storage) const;

  std::vector<int> states_;
  std::vector<Period> periods_;
  bool is_whole_;
  Buffer mixture_, rows_;
  std::vector<Buffer> clouds_;
  std::vector<Points> points_;
};

inline Marginal::Marginal(std::vector<int> states, Periods periods)
    : states_(std::move(states)),
      is_whole_(states_.size() == periods.size() && std::ranges::is_sorted(states_)) {
  for (const int state : states_) periods_.push_back(periods[state]);
}

inline Belief Marginal::of(const Belief& belief) {
  if (is_whole_) return belief;
  const auto n = static_cast<int>(states_.size());
  if (belief.form == Form::mixture) {
    const Mixture marginal = Mixture::in(mixture_, n, belief.mixture.components(), belief.mixture.width);
    of_mixture<forward>(belief.mixture, marginal);
    return {Form::mixture, belief.episodes, marginal};
  }
  clouds_.resize(belief.episodes);
  points_.assign(belief.points.begin(), belief.points.end());
  for (int e = 0; e < belief.episodes; ++e) {
    Points& points = points_[e];
    if (belief.form == Form::grid) {
      points = of_grid(points, clouds_[e]);
    } else {
      select_rows<forward>(points.x, clouds_[e].shape(n, points.x.columns));
      points.x = clouds_[e].block();
    }
  }
  return {belief.form, belief.episodes, {}, points_};
}

inline ConstBlock Marginal::of(ConstBlock states) {
  if (is_whole_ || states.empty()) return states;
  select_rows<forward>(states, rows_.shape(static_cast<int>(states_.size()), states.columns));
  return rows_.block();
}

inline void Marginal::track(Mixture& mixture, ConstBlock& states) {
  if (is_whole_) return;
  mixture.data = mixture_.tracked();
  states = rows_.tracked();
}

inline void Marginal::pull_back(const Mixture& mixture, const Mixture& marginal, ConstBlock states,
                                ConstBlock chosen) const {
  if (is_whole_) return;
  of_mixture<backward>(mixture, marginal);
  select_rows<backward>(states, chosen.adjoints_only());
}

template <Pass pass>
void Marginal::select_rows(ConstBlock from, Block to) const {
  sweep<pass>(to.columns, [&](auto at) {
    for (int i = 0; i < to.rows; ++i) at.store(to, i, at.load(from, states_[i]));
  });
}

template <Pass pass>
void Marginal::of_mixture(const Mixture& from, const Mixture& to) const {
  const Size<dynamic> n{to.dimension};
  select_rows<pass>(from.means(), to.means());
  sweep<pass>(to.data.columns, [&](auto at) {
    auto factors = small<NumberOf<decltype(at)>>(triangle(n));
    for_each_entry(n, Entries::all, [&](int entry, int i, int j) {
      const auto [column, row] = std::minmax(states_[i], states_[j]);
      factors[entry] = covariance_entry(at, from.factors(), row, column);
    });
    factorise(n, factors);
    store_rows(at, to.factors(), triangle(n), factors);
    at.store(to.log_weights(), 0, at.load(from.log_weights(), 0));
  });
}

/// The nodes of a sheared grid fall between those of the line, and are shared out so as to keep three
/// moments.
inline Points Marginal::of_grid(Points grid, Buffer& storage) const {
  constexpr int taps = 4;
  const Lattice plane = grid.lattice;
  const int axis = states_[0];
  const double slant = axis == 0 ? 0 : plane.shear * plane.spacing[0];  // from one column to the next
  Lattice& line = grid.lattice = {.points = {plane.points[axis], 1},
                                  .origin = {plane.origin[axis]},
                                  .spacing = {plane.spacing[axis], 1},
                                  .periods = {plane.periods[axis]},
                                  .closed = {plane.closed[axis]}};
  const bool is_sheared = slant != 0 && std::isfinite(slant / plane.spacing[1]);
  if (is_sheared) {
    const double rise = slant * (plane.points[0] - 1), height = plane.spacing[1] * (plane.points[1] - 1);
    line.spacing[0] = std::max(plane.spacing[1], abs(slant));
    line.origin[0] += std::min(0.0, rise) - 2 * line.spacing[0];
    line.points[0] = static_cast<int>((abs(rise) + height) / line.spacing[0]) + 2 + taps;
  }
  const Block both = storage.shape(2, line.points[0]);
  fill(both, 0);
  for (int node = 0; node < plane.nodes(); ++node) {
    const int i = node % plane.points[0], j = node / plane.points[0];
    if (!is_sheared) {
      both(1, axis == 0 ? i : j) += grid.weights(0, node);
      continue;
    }
    const double place =
        (plane.origin[1] - line.origin[0] + j * plane.spacing[1] + i * slant) / line.spacing[0];
    const auto below = static_cast<int>(place);
    const auto shares = lagrange_weights<taps>(place - below);
    for (int k = 0; k < taps; ++k) both(1, below - 1 + k) += shares[k] * grid.weights(0, node);
  }
  sweep(both.columns, [&](Cursor at) {
    at.store(both, 0, line.origin[0] + line.spacing[0] * Pack::columns(at.column));
    at.store(both, 1, max(at.load(both, 1), 0.0));
  });
  grid.x = both.row_range(0, 1);
  grid.weights = both.row_range(1, 1);
  return grid;
}

}  // namespace filterbench
