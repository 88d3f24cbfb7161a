// A grid's values between its nodes, by six-point Lagrange interpolation. Beyond an open end they are 0.
#pragma once

#include "filterbench/belief.hpp"

namespace filterbench::grid {

/// Fills `out` with the `values` of the lattice `from` at the nodes of `to`.
void interpolate(const Lattice& from, ConstBlock values, const Lattice& to, Block out);

}  // namespace filterbench::grid
