// How much the coordinates of a cloud tell of each other beyond their correlations, in any shape. Low moments
// miss a wave.
#pragma once

#include "filterbench/belief/moments.hpp"

namespace filterbench {

/// The cloud is cut into slices along one coordinate, and each whitened coordinate's entropy is compared with
/// that of a Gaussian in every slice. For a Gaussian cloud the two agree, but for chance, which is taken off.
class Dependence {
 public:
  /// In nats, summed over the pairs of states up to `reach` apart. `z` holds the points, whitened about
  /// `mean`.
  double of(const Points& points, std::span<const double> mean, ConstBlock z, Periods periods,
            double effective_points) {
    constexpr int reach = 6;
    if (effective_points < 2 * fewest_points * edges.size()) return 0;
    double total = 0;
    for (int a = 0; a < z.rows && z.rows > 1; ++a) {
      // Whitening has made the later coordinates independent of this state, and the earlier ones of its
      // residual.
      const double scale =
          1 / std::sqrt(covariance_of(points, a, a, [&](int i) { return mean[i]; }, periods));
      const auto state = [&](Cursor at) { return scale * wrap(at.load(points.x, a) - mean[a], periods[a]); };
      const auto residual = [&](Cursor at) { return at.load(z, a); };
      const int first = std::max(0, a - reach), later = std::min(reach, z.rows - a - 1);
      total += along(state, points.weights, z.row_range(a + 1, later)) +
               along(residual, points.weights, z.row_range(first, a - first));
      total +=
          1.5 * (later + a - first) / effective_points;  // whitening has spent three of chance's parameters
    }
    return total;
  }

 private:
  static constexpr std::array edges{-infinity, -1.15, -0.67, -0.32,   0.0,
                                    0.32,      0.67,  1.15,  infinity};  // octiles
  static constexpr double fewest_points = 4;

  double along(auto position, ConstBlock weights, ConstBlock z) {
    const Block own = slice_.shape(1, z.columns);
    double total = 0;
    for (std::size_t slice = 1; slice < edges.size() && !z.empty(); ++slice) {
      const double mass = sum_columns(z.columns, [&](int c) {
        const Cursor at{c};
        const Pack place = position(at);
        at.store(own, 0, select(place > edges[slice - 1] && place <= edges[slice], at.load(weights, 0), 0.0));
        return at.load(own, 0);
      });
      const double count =
          square(mass) / sum_columns(z.columns, [&](int c) { return square(Cursor{c}.load(own, 0)); });
      for (int b = 0; b < z.rows && count >= fewest_points; ++b) {
        const double mean = mean_of({z, own}, b, 0) / mass;
        const double squares = sum_columns(
            z.columns, [&](int c) { return Cursor{c}.load(own, 0) * square(Cursor{c}.load(z, b) - mean); });
        total += mass * (-0.5 * std::log(std::max(squares / mass, 1e-4)) - 1 / (count - 1));
      }
    }
    return total;
  }

  Buffer slice_;
};

}  // namespace filterbench
