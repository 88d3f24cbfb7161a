// One episode's grid.
#pragma once

#include "resolution.hpp"

namespace filterbench::grid {

/// Divides a row by its sum, after dropping the negative ripples that interpolation leaves in the far tails.
inline void clip_and_normalise(Block weights) {
  const double total =
      sum_columns(weights.columns, [&](int c) { return max(Cursor{c}.load(weights, 0), 0.0); });
  sweep(weights.columns,
        [&](Cursor at) { at.store(weights, 0, max(at.load(weights, 0), 0.0) * (1 / total)); });
}

struct Sheet {
  Lattice lattice;
  Buffer nodes, weights;
  bool resolved = true;
  bool has_pole = false;  ///< as where the noise of a diffusion vanishes, and its paths gather
  /// What the latest update found, from which a prediction chooses its spacing.
  Roughness roughness;
  PerAxis cells_with_mass{};

  void place(const Lattice& at) {
    lattice = at;
    place_nodes(lattice, nodes.shape(lattice.dimension, lattice.nodes()));
    weights.shape(1, lattice.nodes());
  }

  [[nodiscard]] bool has_failed() const { return std::isnan(weights.block()(0, 0)); }
  [[nodiscard]] Points points() const { return {nodes.block(), weights.block(), lattice, resolved}; }
};

}  // namespace filterbench::grid
