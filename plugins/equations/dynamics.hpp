// How a typed system's state moves: "next" or "drift", and their noise.
#pragma once

#include "typed_noise.hpp"

namespace filterbench::equations {

struct Dynamics {
  std::unique_ptr<const Map> transition;
  std::unique_ptr<const Disturbance> disturbance{};
  AdditiveNoise noise{};
};

Dynamics read_next(FormulaReader& reader);
Dynamics read_drift(FormulaReader& reader, const Description& system);

}  // namespace filterbench::equations
