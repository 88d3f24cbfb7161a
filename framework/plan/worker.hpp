#pragma once

#include "cell.hpp"

namespace filterbench::host {

/// A pilot ends after this many steps.
inline constexpr int pilot_steps = 8;

/// A cell's plugins, built for one process.
class Worker {
 public:
  virtual ~Worker() = default;
  virtual Outcome run(int first_episode, int episodes) = 0;
};

}  // namespace filterbench::host
