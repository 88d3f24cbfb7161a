// How a child process shows its parent that it is still getting on.
#pragma once

#include <atomic>

namespace filterbench::host {

/// In memory that both share.
struct Pulse {
  std::atomic<bool> beat;
  std::atomic<double> fraction_done;
};

inline constinit Pulse unwatched_pulse{};
inline constinit Pulse* own_pulse = &unwatched_pulse;

/// It only reads unless the parent has looked since, so threads do not fight over the cache line.
inline void show_life() {
  if (!own_pulse->beat.load(std::memory_order_relaxed))
    own_pulse->beat.store(true, std::memory_order_relaxed);
}

}  // namespace filterbench::host
