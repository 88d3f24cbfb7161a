// How a child process shows its parent that it is still getting on.
#pragma once

#include <atomic>

namespace filterbench::host {

/// In memory that both share.
struct Heartbeat {
  std::atomic<bool> beat;
  std::atomic<double> fraction_done;
  std::atomic<int> attempt;  ///< in planning: the number of the plugin that is being tried, or 0
};

inline constinit Heartbeat unwatched_heartbeat{};
inline constinit Heartbeat* own_heartbeat = &unwatched_heartbeat;

/// It only reads unless the parent has looked since, so threads do not fight over the cache line.
inline void show_life() {
  if (!own_heartbeat->beat.load(std::memory_order_relaxed))
    own_heartbeat->beat.store(true, std::memory_order_relaxed);
}

}  // namespace filterbench::host
