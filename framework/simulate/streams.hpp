// Every random stream of a study. None depends on the cell, so all cells see the same noise.
#pragma once

#include "filterbench/random.hpp"

namespace filterbench::host {

/// Episodes of different phases share no draws.
enum class Phase : std::uint8_t { evaluation, training, validation, tuning, pilot, fitting };

struct Streams {
  Random initial, process, observation, known, filter, referee, controller, weights;

  Streams(std::uint64_t seed, Phase phase) : Streams(seed, static_cast<std::uint64_t>(phase)) {}

 private:
  Streams(std::uint64_t seed, std::uint64_t phase)
      : initial(seed, phase, 0),
        process(seed, phase, 1),
        observation(seed, phase, 2),
        known(seed, phase, 3),
        filter(seed, phase, 4),
        referee(seed, phase, 5),
        controller(seed, phase, 6),
        weights(seed, phase, 7) {}
};

}  // namespace filterbench::host
