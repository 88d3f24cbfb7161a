// Normalising log weights without overflow or underflow. A NaN spreads to the total, where the host sees it.
#pragma once

#include "filterbench/belief.hpp"

namespace filterbench {

/// log(e^a + e^b).
inline Pack log_sum(Pack a, Pack b) {
  const Pack top = max(a, b);
  return select(top == -infinity, top, top + log(1.0 + exp(-abs(a - b))));
}

/// The largest of one row's entries.
inline double largest(ConstBlock row) {
  Pack top = -infinity;
  sweep(row.columns, [&](Cursor at) {
    top = max(top, select(Pack::columns(at.column) < row.columns, at.load(row, 0), -infinity));
  });
  return max_of_lanes(top);
}

/// For one episode's points: normalises `log_weights`, fills `weights`, and returns the log of the old total.
inline double normalise(Block log_weights, Block weights) {
  const double top = largest(log_weights);
  const double total = sum_columns(weights.columns, [&](int column) {
    const Pack weight = exp(Cursor{column}.load(log_weights, 0) - top);
    Cursor{column}.store(weights, 0, weight);
    return weight;
  });
  const double log_total = std::log(total);
  sweep(weights.columns, [&](Cursor at) {
    at.store(weights, 0, at.load(weights, 0) * (1 / total));
    at.store(log_weights, 0, at.load(log_weights, 0) - top - log_total);
  });
  return top + log_total;
}

/// For a mixture, in place. `log_total` receives each episode's old total.
inline void normalise(const Mixture& mixture, Block log_total) {
  const int components = mixture.components();
  const Block log_weights = mixture.log_weights();
  sweep(mixture.width, [&](Cursor episode) {
    const auto at = [&](int component) { return Cursor{component * mixture.width + episode.column}; };
    Pack top = at(0).load(log_weights, 0), log_sum = top - top;
    if (components > 1) {
      Pack sum = 0.0;
      for (int c = 1; c < components; ++c) top = max(top, at(c).load(log_weights, 0));
      for (int c = 0; c < components; ++c) sum += exp(at(c).load(log_weights, 0) - top);
      log_sum = log(sum);
    }
    for (int c = 0; c < components; ++c)
      at(c).store(log_weights, 0, at(c).load(log_weights, 0) - top - log_sum);
    episode.store(log_total, 0, top + log_sum);
  });
}

/// Turns the adjoints of a mixture's normalised log weights into those of the weights before normalising.
inline void pull_back_normalise(const Mixture& mixture) {
  const Block log_weights = mixture.log_weights(), adjoints = log_weights.adjoints();
  sweep(mixture.width, [&](Cursor episode) {
    Pack total = 0.0;
    for (Cursor at = episode; at.column < adjoints.columns; at.column += mixture.width)
      total += at.load(adjoints, 0);
    for (Cursor at = episode; at.column < adjoints.columns; at.column += mixture.width) {
      at.add(adjoints, 0, -total * exp(at.load(log_weights, 0)));
    }
  });
}

}  // namespace filterbench
