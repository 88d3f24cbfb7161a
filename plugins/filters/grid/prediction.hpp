// The Chapman-Kolmogorov step, repeated on finer grids until the predicted density is resolved.
#pragma once

#include <optional>

#include "moved_masses.hpp"
#include "transport.hpp"

namespace filterbench::grid {

class Prediction {
 public:
  Prediction(const System& system, const Layout& layout)
      : system_(system), layout_(layout), masses_(system.transition(), layout.most_nodes()) {}

  /// `step` holds the inputs of the sheet's episode.
  void apply(Sheet& sheet, const Step& step);

 private:
  /// What the passes so far have found that the lattice needs.
  struct Needs {
    PerAxis widest{infinity, infinity};
    std::optional<double> shear{};
  };

  [[nodiscard]] Lattice cover_masses(const Sheet& source, const Needs& needs) const;
  [[nodiscard]] std::optional<double> shear_along_noise(const Lattice& lattice) const;

  const System& system_;
  const Layout& layout_;
  MovedMasses masses_;
  Transport transport_;
  Inspection inspection_;
  Gaussians noise_;
  double noise_dt_ = not_a_number;
  Buffer weights_;
};

}  // namespace filterbench::grid
