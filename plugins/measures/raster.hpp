// One episode's mixture of one or two states, laid on a lattice in time linear in its components. The lattice
// resolves the narrowest of them, so sums over it are integrals to about nine digits.
#pragma once

#include <optional>
#include <vector>

#include "filterbench/belief.hpp"

namespace filterbench {

class Raster {
 public:
  explicit Raster(Periods periods) : periods_(periods) {}

  /// The weights and the spacing of a grid. Nothing if the mixture does not suit one, or if a sum over its
  /// pairs at `cycles_per_pair` would be quicker.
  std::optional<Points> of(const Mixture& mixture, int episode, double cycles_per_pair);

 private:
  /// In one dimension there is only `along`.
  struct Blob {
    double log_weight, across, along, across_variance, slope, along_variance;

    [[nodiscard]] double across_reach() const;
    [[nodiscard]] double along_reach() const;
  };

  void collect(const Mixture& mixture, int episode);
  bool fit_lattice();
  [[nodiscard]] double cycles() const;
  void deposit(const Blob& blob, Block sheet) const;

  Periods periods_;
  std::vector<Blob> blobs_;
  Lattice lattice_;  ///< its first axis is `along`
  Buffer sheet_;
};

}  // namespace filterbench
