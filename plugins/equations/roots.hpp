// Formulas that are smooth at 0 although they are written through a = sqrt(s), whose slope is infinite there:
// a^2, cos(a), sin(a)/a, (1 - cos(a))/a^2 and (a - sin(a))/a^3, also of multiples of a.
#pragma once

#include "graph.hpp"

namespace filterbench::equations {

/// The same outputs, with every even function of a root written as a function of what is under the root.
Expressions without_even_roots(Graph& graph, const Expressions& outputs);

/// The same values, with the right slope also where a root and a factor of it are both 0, as they are in
/// quadratic drag at rest: vx*hypot(vx, vy). The product rule would multiply that 0 by the root's NaN.
Expressions with_flat_products(Graph& graph, const Expressions& outputs);

}  // namespace filterbench::equations
