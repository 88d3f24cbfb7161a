// Whether a grid is fine enough for its density, and what spacing would be.
#pragma once

#include "bordered.hpp"
#include "layout.hpp"

namespace filterbench::grid {

/// A grid that cannot be refined, and may misplace more than this mass, is unresolved.
inline constexpr double intolerable_mass = 1e-2;

/// The mass that a grid may misplace because of its spacing along each axis.
struct Roughness {
  int dimension = 1;
  PerAxis mass{};

  [[nodiscard]] bool is_tolerable() const { return !(std::max(mass[0], mass[1]) > intolerable_mass); }
  /// With room to spare.
  [[nodiscard]] bool is_slight() const { return std::max(mass[0], mass[1]) < intolerable_mass / 2; }
  /// What the spacing should be multiplied by: less than 1 only where it is too coarse.
  [[nodiscard]] double scale(int axis) const;
  [[nodiscard]] bool is_fine() const { return !(std::min(scale(0), scale(1)) < 1); }
  [[nodiscard]] PerAxis spacing_for(const Lattice& lattice) const;
  /// Whether `finer` gains enough over `lattice`, along an axis that needs it, to be worth computing.
  [[nodiscard]] bool is_helped_by(const Lattice& finer, const Lattice& lattice) const;
};

class Inspection {
 public:
  /// The mass that alternates from node to node: the sum of the absolute eighth differences over 2^8. A
  /// spike gives its whole mass, and a Gaussian of s nodes per standard deviation about 0.4 / s^8.
  Roughness roughness(const Lattice& lattice, ConstBlock weights);

  /// A peak of the likelihood may lie between the nodes and leave no trace in the weights, but it shows as
  /// curvature in the logarithm. Raises `weights`, which are e^(log_prior + log_likelihood - log_total), to
  /// what each cell might hold, and adds the gain to `roughness`. No log likelihood exceeds `ceiling`.
  void add_hidden_peaks(const Lattice& lattice, ConstBlock log_prior, ConstBlock log_likelihood,
                        double ceiling, double log_total, Block weights, Roughness& roughness);

 private:
  Bordered values_;
};

}  // namespace filterbench::grid
