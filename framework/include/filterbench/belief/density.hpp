// A belief's density at a point. A mixture's is wrapped round the circle in every angle.
#pragma once

#include "filterbench/belief/moments.hpp"
#include "filterbench/belief/weights.hpp"

namespace filterbench {

/// The log weight that a grid's node would have at one column of `x`.
inline double log_weight_at(const Points& grid, ConstBlock x, int column) {
  const double floor = largest(grid.weights) * std::exp(-grid_depth);
  const auto place = grid.lattice.locate(x(0, column), x(x.rows - 1, column));
  return std::log(
      std::max(grid.lattice.interpolate(place, 0, [&](int node) { return grid.weights(0, node); }), floor));
}

/// The copies of a mixture, whole periods apart, that its wrapped density sums over. Nearly always the
/// nearest is enough. Each episode counts only those that it needs, so it does not depend on its neighbours.
class Images {
 public:
  /// `widening` multiplies the variances: 2 for the overlap of two components.
  void find(const Mixture& mixture, Periods periods, double widening) {
    const int n = mixture.dimension;
    const Block reach = reach_.shape(n, mixture.width), total = total_.shape(1, mixture.width);
    fill(reach, 0);
    fill(total, 1);
    periods_ = periods;
    for (int i = 0; i < n; ++i) {
      if (periods[i] == 0) continue;
      sweep(mixture.width, [&](Cursor at) {
        Pack widest = 0.0;
        for (int c = 0; c < mixture.components(); ++c) {
          const Mixture term = mixture.component(c);
          const Pack variance = covariance_entry(at, term.factors(), i, i);
          widest = max(widest, select(at.load(term.log_weights(), 0) > -infinity, variance, 0.0));
        }
        const Pack needed = floor(deviations * sqrt(widening * widest) * periods[i].inverse + 0.5);
        at.store(total, 0, at.load(total, 0) * (2.0 * needed + 1.0));
        at.store(reach, i, select(at.load(total, 0) <= most, needed, 0.0));
      });
    }
  }

  /// Calls `visit(shift, counted)` for each image. The row `counted` is 1 or 0 for each episode, or NaN
  /// where a density is too wide to sum.
  void for_each(auto n, auto visit) {
    const ConstBlock reaches = reach_.block();
    auto reach = small<double>(n), turns = small<double>(n), shift = small<double>(n);
    for (int i = 0; i < n; ++i) {
      reach[i] = periods_[i] == 0 ? 0 : largest(reaches.row_range(i, 1));
      turns[i] = -reach[i];
    }
    const Block counted = counted_.shape(1, reaches.columns);
    for (int carry = 0; carry < n;) {
      sweep(reaches.columns, [&](Cursor at) {
        Pack counts = select(at.load(total_.block(), 0) <= most, 1.0, not_a_number);
        for (int i = 0; i < n; ++i) counts = select(at.load(reaches, i) < abs(turns[i]), 0.0, counts);
        at.store(counted, 0, counts);
      });
      for (int i = 0; i < n; ++i) shift[i] = turns[i] * periods_[i];
      visit(shift, counted);
      for (carry = 0; carry < n && ++turns[carry] > reach[carry]; ++carry) turns[carry] = -reach[carry];
    }
  }

 private:
  static constexpr double deviations = 8.5, most = 1e5;
  Periods periods_;
  Buffer reach_, total_, counted_;
};

class Density {
 public:
  /// The mixture must outlive later calls.
  void of(const Mixture& mixture, Periods periods) {
    mixture_ = mixture;
    periods_ = periods;
    images_.find(mixture, periods, 1);
    peaks_.shape(1, mixture.data.columns);
    find_peaks<forward>(peaks_.block());
  }

  /// The log height of an episode's highest weighted component.
  [[nodiscard]] double log_peak(int episode) const {
    double peak = -infinity;
    for (int c = episode; c < mixture_.data.columns; c += mixture_.width)
      peak = std::max(peak, peaks_.block()(0, c));
    return peak;
  }

  /// The natural log of the density at `x`, which has a column per episode.
  template <Pass pass = forward>
  void log_at(ConstBlock x, Block out) {
    const int width = mixture_.width;
    const Block top = top_.shape(1, width);
    Block total = total_.shape(1, width), peaks = peaks_.block();
    fill(top, -infinity);
    fill(total, 0);
    with_size<2>(mixture_.dimension, [&](auto n) {
      sweep(mixture_.components(), width, [&](Cursor at, Cursor episode) {
        episode.store(top, 0,
                      max(episode.load(top, 0), exponent(n, at, episode, peaks, x, zeros<double>(n))));
      });
      add_terms<forward>(n, peaks, x, total);
      if constexpr (pass == backward) total = total_.tracked(), peaks = peaks_.tracked();
      sweep<pass>(width, [&](auto at) { at.store(out, 0, at.constant(top, 0) + log(at.load(total, 0))); });
      if constexpr (pass == backward) {
        add_terms<backward>(n, peaks, x, total);
        find_peaks<backward>(peaks);
      }
    });
  }

 private:
  /// The log height of each weighted component.
  template <Pass pass>
  void find_peaks(Block peaks) const {
    sweep<pass>(peaks.columns, [&](auto at) {
      auto peak = at.load(mixture_.log_weights(), 0);
      for (int i = 0; i < mixture_.dimension; ++i)
        peak -= 0.5 * (log(at.load(mixture_.factors(), lower(i, i))) + log_two_pi);
      at.store(peaks, 0, peak);
    });
  }

  [[nodiscard]] auto exponent(auto n, auto at, auto episode, ConstBlock peaks, ConstBlock x,
                              const auto& shift) const {
    auto gap = load_rows(episode, x, n);
    for (int i = 0; i < n; ++i) gap[i] = wrap(gap[i] - at.load(mixture_.means(), i), periods_[i]) + shift[i];
    return at.load(peaks, 0) - 0.5 * mahalanobis(n, load_rows(at, mixture_.factors(), triangle(n)), gap);
  }

  template <Pass pass>
  void add_terms(auto n, ConstBlock peaks, ConstBlock x, Block total) {
    images_.for_each(n, [&](const auto& shift, ConstBlock counted) {
      sweep<pass, n.fixed == 1 ? 32 : dynamic>(
          mixture_.components(), mixture_.width, [&](auto at, auto episode) {
            const auto term =
                exp(exponent(n, at, episode, peaks, x, shift) - episode.constant(top_.block(), 0));
            episode.add(total, 0, episode.constant(counted, 0) * term);
          });
    });
  }

  Mixture mixture_;
  Periods periods_;
  Images images_;
  Buffer peaks_, top_, total_;
};

}  // namespace filterbench
