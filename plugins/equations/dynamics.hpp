// How a typed system's state moves: "next" or "drift", and their noise.
#pragma once

#include "typed_noise.hpp"

namespace filterbench::equations {

struct Dynamics {
  std::unique_ptr<const Map> transition;
  std::unique_ptr<const Disturbance> disturbance{};
  AdditiveNoise noise{};
};

Dynamics read_next(Worksheet& sheet);
Dynamics read_drift(Worksheet& sheet, const Description& system);

}  // namespace filterbench::equations
