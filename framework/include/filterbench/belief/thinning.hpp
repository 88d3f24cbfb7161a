// Fewer points that stand for the same density.
#pragma once

#include "filterbench/belief/selection.hpp"

namespace filterbench {

/// The number of equal weights that would be as informative, for weights of any total.
inline double effective_count(ConstBlock weights) {
  const auto sum = [&](auto term) {
    return sum_columns(weights.columns, [&](int c) { return term(Cursor{c}.load(weights, 0)); });
  };
  return square(sum([](Pack weight) { return weight; })) / sum([](Pack weight) { return square(weight); });
}

class Thinning {
 public:
  /// Points heavier than 1 / `most` of the total are kept, and the lighter ones are sampled systematically
  /// (Fearnhead and Clifford 2003). The result has weights that sum to 1, and lasts until the next call.
  Points apply(const Points& points, double most) {
    const ConstBlock weights = points.weights;
    const double least =
        sum_columns(weights.columns, [&](int c) { return Cursor{c}.load(weights, 0); }) / most;
    kept_.sources.resize(weights.columns);
    int count = 0;
    double mass = 0.5;
    for (int c = 0, reached = 0; c < weights.columns && least > 0; ++c) {
      mass += std::min(1.0, weights(0, c) * (1 / least));
      kept_.sources[count] = c;
      count += std::exchange(reached, static_cast<int>(mass)) < static_cast<int>(mass) ? 1 : 0;
    }
    kept_.sources.resize(std::max(count, 1));
    const Block x = x_.shape(points.x.rows, std::max(count, 1)), shares = weights_.shape(1, x.columns);
    kept_.gather(points.x, x);
    kept_.gather(weights, shares);
    const double total = sum_columns(count, [&](int c) { return max(Cursor{c}.load(shares, 0), least); });
    sweep(x.columns, [&](Cursor at) { at.store(shares, 0, max(at.load(shares, 0), least) * (1 / total)); });
    return {x, shares};
  }

 private:
  Selection kept_;
  Buffer x_, weights_;
};

}  // namespace filterbench
