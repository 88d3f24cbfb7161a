// The Chapman-Kolmogorov step, repeated on finer grids until the predicted density is resolved.
#pragma once

#include <optional>

#include "quadrature.hpp"

namespace filterbench::grid {

class Prediction {
 public:
  explicit Prediction(const Layout& layout)
      : layout_(layout), masses_(layout.most_nodes()), quadrature_(layout.most_nodes()) {}

  /// A substep that `is_short` moves the density little, so a roughness that refining hardly lessens is a
  /// pole.
  void apply(Sheet& sheet, const Substep& substep, bool is_short);

 private:
  /// What the passes so far have found that the lattice needs.
  struct Needs {
    PerAxis widest{infinity, infinity};
    std::optional<double> shear{};
  };

  void convolve(Sheet& sheet, const Substep& substep);
  void integrate(Sheet& sheet, const Substep& substep);
  void finish(Sheet& sheet, const Lattice& lattice, const Roughness& roughness, double misplaced);
  [[nodiscard]] Lattice cover_masses(const Sheet& source, const Needs& needs) const;
  [[nodiscard]] std::optional<double> shear_along_noise(const Lattice& lattice) const;

  const Layout& layout_;
  MovedMasses masses_;
  Transport transport_;
  Quadrature quadrature_;
  Inspection inspection_;
  Gaussians noise_;
  Buffer weights_;
  bool is_short_ = false;  ///< the substep in hand
};

}  // namespace filterbench::grid
