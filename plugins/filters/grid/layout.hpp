// Where a grid's nodes go, so that they follow the density.
#pragma once

#include "filterbench/belief.hpp"
#include "filterbench/system.hpp"

namespace filterbench::grid {

/// A lattice with the dimension and periods of the state, not yet placed.
Lattice blank_lattice(const Space& states, int points);

/// These three return `like` moved, stretched and sheared to cover their argument.
Lattice cover_prior(Lattice like, const Description& system);
/// The part of a grid that holds its mass.
Lattice cover_mass(const Points& grid);
/// All of a grid's nodes after they have moved, so that none of its cells is split, and the reach of the
/// noise.
Lattice cover_moved(const Points& moved, const Gaussians& noise);

void place_nodes(const Lattice& lattice, Block nodes);

/// A covariance in the coordinates (x, y - shear x), as its packed lower triangle.
std::array<double, 3> sheared(const Matrix& covariance, double shear);

}  // namespace filterbench::grid
