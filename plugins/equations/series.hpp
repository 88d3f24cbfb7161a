// The Taylor series of the sine and cosine, for use near 0.
#pragma once

#include "graph.hpp"

namespace filterbench::equations {

/// The sum over j of (-z)^j / (order + 2j)! where z is small, and `exact` elsewhere. With z = x^2 the orders
/// 0 to 3 are cos x, sin(x) / x, (1 - cos x) / x^2 and (x - sin x) / x^3; with -x^2, their hyperbolic twins.
inline Expression series_near_zero(int order, Expression z, Expression exact) {
  Expression sum = z.graph->constant(1);
  for (int k = order + 12; k > order; k -= 2) sum = 1.0 - z * sum * (1.0 / (k * (k - 1)));
  return select(abs(z) < 1.0 / 16, sum * (1 / std::tgamma(order + 1)), exact);
}

}  // namespace filterbench::equations
