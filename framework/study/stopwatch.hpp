#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <utility>
#include <vector>

#include "process/pulse.hpp"

namespace filterbench::host {

inline double thread_cpu_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

/// Divides a thread's CPU time among the parts of its work. Laps read the wall clock, which is far cheaper.
/// Only a long lap can hide a wait for the core, so only then is the CPU clock asked.
class Stopwatch {
 public:
  explicit Stopwatch(std::size_t parts) : laps_(parts) {}

  /// Charges the time since the last lap to `part`.
  void lap(std::size_t part) {
    show_life();
    const auto now = Clock::now();
    const double seconds = std::chrono::duration<double>(now - std::exchange(last_, now)).count();
    const double charged =
        seconds < long_lap ? seconds : std::max(0.0, thread_cpu_seconds() - cpu_start_ - total_);
    laps_[part] += charged;
    total_ += charged;
  }

  [[nodiscard]] std::vector<double> cpu_seconds() const {
    std::vector<double> parts = laps_;
    const double scale = (thread_cpu_seconds() - cpu_start_) / std::max(total_, 1e-300);
    for (double& part : parts) part *= scale;
    return parts;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr double long_lap = 1e-4;

  std::vector<double> laps_;
  double total_ = 0;
  double cpu_start_ = thread_cpu_seconds();
  Clock::time_point last_ = Clock::now();
};

}  // namespace filterbench::host
