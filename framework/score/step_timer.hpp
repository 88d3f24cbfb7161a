// The time that a filter takes for each step of an episode that it has to itself, as it would in a vehicle.
#pragma once

#include <functional>

#include "simulate/closed_loop.hpp"

namespace filterbench::host {

/// Three instances run each episode, and a step's time is the least of theirs. A stall of the filter's own is
/// in all three, and an interruption by the machine is not.
class StepTimer {
 public:
  explicit StepTimer(const std::function<ClosedLoop()>& make_loop);

  void time(int first_episode, int episodes, int steps);
  /// A row with a column for each of those episodes. It lasts until the next call.
  ConstBlock seconds_at(int step);

 private:
  std::vector<ClosedLoop> loops_;
  int episodes_ = 0;
  std::vector<float> seconds_;  ///< by step, then by episode
  Buffer row_;
};

}  // namespace filterbench::host
