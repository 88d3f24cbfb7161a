// Additive noise from typed formulas.
#pragma once

#include "typed_mixture.hpp"

namespace filterbench::equations {

/// A mixture whose entries may depend on the interval.
class TypedNoise {
 public:
  TypedNoise(const Graph& graph, const TypedMixture& typed);

  [[nodiscard]] Gaussians over(double dt) const;

 private:
  Gaussians usual_;
  int entries_;
  std::optional<Program> program_;  ///< if any entry varies
};

}  // namespace filterbench::equations
