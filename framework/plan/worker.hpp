#pragma once

#include "cell.hpp"

namespace filterbench::host {

/// A cell's plugins, built for one process.
class Worker {
 public:
  virtual ~Worker() = default;
  virtual Outcome run(int first_episode, int episodes) = 0;
  /// Runs the latest block again until it has its share of the timings that the speed gate needs.
  virtual void add_timings(int /*first_episode*/, int /*episodes*/, Outcome& /*outcome*/) {}
};

}  // namespace filterbench::host
