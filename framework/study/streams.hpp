// Every random stream of a study. None depends on the cell, so all cells see the same noise.
#pragma once

#include "filterbench/random.hpp"

namespace filterbench::host {

/// Episodes of different phases share no draws.
enum class Phase : std::uint8_t { evaluation, training, validation, tuning, pilot };

struct Streams {
  Random initial, process, observation, known, filter, referee, controller, weights;

  Streams(std::uint64_t seed, Phase phase) : Streams(Random(seed).fork(static_cast<std::uint64_t>(phase))) {}

 private:
  explicit Streams(const Random& root)
      : initial(root.fork(0)),
        process(root.fork(1)),
        observation(root.fork(2)),
        known(root.fork(3)),
        filter(root.fork(4)),
        referee(root.fork(5)),
        controller(root.fork(6)),
        weights(root.fork(7)) {}
};

}  // namespace filterbench::host
