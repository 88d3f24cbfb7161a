// Integrates dx/dt = rate(t, x) for models in continuous time, generic in the scalar.
#pragma once

#include <stdexcept>
#include <string>

#include "filterbench/algebra/small.hpp"

namespace filterbench {

/// How many equal substeps cover an interval with none longer than `longest`.
inline int substeps_in(double interval, double longest) {
  constexpr int most = 1000000;
  const double count = std::ceil(interval / longest - 1e-6);  // times that were rounded add no substep
  if (!(count <= most))
    throw std::domain_error("an interval needs over a million substeps; check the units of dt and of time");
  return std::max(1, static_cast<int>(count));
}

/// Advances the `n` entries of `x` by `count` classical fourth-order steps of length `h`. `rate(t, x, out)`
/// fills `out`. The first three slopes are recovered from their trial points, so that none need be kept.
void runge_kutta(auto n, auto& x, auto time, auto h, int count, auto rate) {
  using T = std::remove_cvref_t<decltype(x[0])>;
  auto slope = small<T>(n), first = small<T>(n), second = small<T>(n), third = small<T>(n);
  const auto half = 0.5 * h;
  for (int step = 0; step < count; ++step, time = time + h) {
    rate(time, x, slope);
    for (int i = 0; i < n; ++i) first[i] = x[i] + half * slope[i];
    rate(time + half, first, slope);
    for (int i = 0; i < n; ++i) second[i] = x[i] + half * slope[i];
    rate(time + half, second, slope);
    for (int i = 0; i < n; ++i) third[i] = x[i] + h * slope[i];
    rate(time + h, third, slope);
    for (int i = 0; i < n; ++i)
      x[i] = x[i] + (half * slope[i] + first[i] + third[i] + 2.0 * second[i] - 4.0 * x[i]) * (1.0 / 3);
  }
}

}  // namespace filterbench
