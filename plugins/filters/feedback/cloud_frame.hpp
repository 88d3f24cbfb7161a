// The coordinates in which a gain sees a cloud.
//
// Any solution of div(rho K) = -rho (c - mean c) steers the filter exactly, so the gain may be found in
// whichever coordinates suit it. Each angle is cut open where the cloud is thinnest, since a solution with no
// flux through the cut is one of them. And unless the gain has hyperparameters in the state's units, the
// cloud is whitened.
#pragma once

#include "filterbench/belief/moments.hpp"

namespace filterbench::feedback {

class CloudFrame {
 public:
  CloudFrame(Periods periods, bool whitens)
      : periods_(periods), whitens_(whitens), n_(static_cast<int>(periods.size())) {}

  /// Unwraps the angles of `x`, in place.
  void fit(Block x, ConstBlock weights) {
    const std::vector<Period> lines(n_);
    mean_.resize(n_);
    for (int i = 0; i < n_; ++i) {
      if (periods_[i] != 0) cut_open(x.row_range(i, 1), periods_[i]);
      mean_[i] = mean_of({x, weights}, i, 0);
    }
    factors_.resize(triangle(n_));
    deviations_.resize(n_);
    for_each_entry(n_, Entries::all, [&](int entry, int i, int j) {
      factors_[entry] = covariance_of({x, weights}, i, j, [&](int k) { return mean_[k]; }, lines);
    });
    for (int i = 0; i < n_; ++i) deviations_[i] = std::sqrt(factors_[lower(i, i)]);
    factorise(n_, factors_);
    axes_.clear();
    for (int i = 0; i < n_; ++i) {
      const double own = std::sqrt(factors_[lower(i, i)]);
      if (own > 1e-7 * deviations_[i] + 1e-13 * abs(mean_[i])) axes_.push_back({i, whitens_ ? own : 1});
      if (!whitens_) std::fill_n(&factors_[lower(i, 0)], i, 0);
    }
  }

  /// Directions in which the cloud is flat are left out.
  [[nodiscard]] int dimension() const { return static_cast<int>(axes_.size()); }
  [[nodiscard]] double mean(int state) const { return mean_[state]; }
  [[nodiscard]] double deviation(int state) const { return deviations_[state]; }

  void to_frame(ConstBlock x, Block z) const {
    auto gap = small<Pack>(Size<dynamic>{n_});
    sweep(x.columns, [&](Cursor at) {
      for (int i = 0; i < n_; ++i) gap[i] = at.load(x, i) - mean_[i];
      decorrelate(n_, factors_, gap);
      for (int a = 0; a < dimension(); ++a) at.store(z, a, gap[axes_[a].state] * (1 / axes_[a].scale));
    });
  }

  void from_frame(ConstBlock z, Block x) const {
    for (int i = 0; i < n_; ++i) fill(x.row_range(i, 1), mean_[i]);
    add_vectors(z, x, [](Cursor) { return 1.0; });
  }

  /// Adds a vector of the frame, times a row of `amounts`, to a vector of states.
  void add_from_frame(ConstBlock vector, ConstBlock amounts, Block out) const {
    add_vectors(vector, out, [&](Cursor at) { return at.load(amounts, 0); });
  }

  static void cut_open(Block angles, Period period) {
    constexpr int bins = 48;
    const double first = angles(0, 0);  // bins that turn with the cloud favour no direction
    std::array<double, bins> counts{}, crowding{};
    for (const double angle : std::span(angles.data, angles.columns)) {
      const double turns = (angle - first) / period, fraction = turns - std::floor(turns);
      if (fraction < 1) ++counts[static_cast<int>(fraction * bins)];
    }
    for (int gap = 0; gap < bins; ++gap) {
      const double nearness = 1 / (1 + square(square(0.5 * std::min(gap, bins - gap))));
      for (int bin = 0; bin < bins; ++bin) crowding[bin] += nearness * counts[(bin + gap) % bins];
    }
    const double middle =
        first +
        period *
            ((static_cast<double>(std::ranges::min_element(crowding) - crowding.begin()) + 0.5) / bins - 0.5);
    sweep(angles.columns,
          [&](Cursor at) { at.store(angles, 0, middle + wrap(at.load(angles, 0) - middle, period)); });
  }

 private:
  struct Axis {
    int state;
    double scale;
  };

  void add_vectors(ConstBlock vector, Block out, auto amount) const {
    for (int a = 0; a < dimension(); ++a) {
      const auto [state, scale] = axes_[a];
      for (int i = state; i < n_; ++i) {
        const double slope = scale * (i == state ? 1 : factors_[lower(i, state)]);
        sweep(out.columns, [&](Cursor at) { at.add(out, i, slope * at.load(vector, a) * amount(at)); });
      }
    }
  }

  Periods periods_;
  bool whitens_;
  int n_;
  std::vector<double> mean_, factors_, deviations_;
  std::vector<Axis> axes_;
};

}  // namespace filterbench::feedback
