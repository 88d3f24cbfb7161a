// Replaces each component that has grown too wide by three narrower ones.
#pragma once

#include <span>

#include "filterbench/belief.hpp"

namespace filterbench {

inline constexpr int children_per_split = 3;

/// The cut follows the state whose deviation most exceeds its limit. The children halve that variance and
/// keep the parent's first five moments. `after` has three times the components; those of a parent that stays
/// whole are unused.
template <Pass pass>
void split(auto n, const Mixture& before, std::span<const double> limits, const Mixture& after) {
  const int count = before.components();
  sweep<pass>(before.data.columns, [&](auto at) {
    using T = NumberOf<decltype(at)>;
    const auto factors = load_rows(at, before.factors(), triangle(n));
    auto narrower = load_rows(at, before.factors(), triangle(n));
    multiply_out(n, narrower);

    Pack excess = 1.0;
    auto direction = zeros<T>(n);  // P e / sqrt(e' P e) for the state e that is cut
    for (int state = 0; state < n; ++state) {
      const T& variance = narrower[lower(state, state)];
      const Mask worst = plain(variance) > excess * square(limits[state]);
      excess = select(worst, plain(variance) / square(limits[state]), excess);
      const T scale = inverse_sqrt(select(worst, variance, 1.0));
      for (int i = 0; i < n; ++i)
        direction[i] =
            select(worst, narrower[lower(std::max(i, state), std::min(i, state))] * scale, direction[i]);
    }
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= i; ++j) narrower[lower(i, j)] -= 0.5 * direction[i] * direction[j];
    }
    factorise(n, narrower);

    const Mask cut = excess > 1.0;
    for (int child = 0; child < children_per_split; ++child) {
      const Mixture out = after.range(child * count, count);
      const Pack log_share =
          child == 0 ? select(cut, std::log(2.0 / 3), 0.0) : select(cut, std::log(1.0 / 6), -infinity);
      const double offset = std::array{0, 1, -1}[child] * std::sqrt(1.5);
      at.store(out.log_weights(), 0, at.load(before.log_weights(), 0) + log_share);
      for (int i = 0; i < n; ++i)
        at.store(out.means(), i, at.load(before.means(), i) + offset * direction[i]);
      for (int i = 0; i < triangle(n); ++i) at.store(out.factors(), i, select(cut, narrower[i], factors[i]));
    }
  });
}

}  // namespace filterbench
