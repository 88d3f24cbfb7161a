#pragma once

#include <chrono>
#include <ctime>
#include <numeric>
#include <vector>

#include "process/pulse.hpp"

namespace filterbench::host {

inline double thread_cpu_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

/// Divides a thread's CPU time among the parts of its work. Laps read the wall clock, which is far cheaper.
class Stopwatch {
 public:
  explicit Stopwatch(std::size_t parts) : laps_(parts) {}

  /// Charges the time since the last lap to `part`.
  void lap(std::size_t part) {
    show_life();
    const auto now = Clock::now();
    laps_[part] += std::chrono::duration<double>(now - last_).count();
    last_ = now;
  }

  [[nodiscard]] std::vector<double> cpu_seconds() const {
    std::vector<double> parts = laps_;
    const double scale =
        (thread_cpu_seconds() - cpu_start_) / std::reduce(laps_.begin(), laps_.end(), 1e-300);
    for (double& part : parts) part *= scale;
    return parts;
  }

 private:
  using Clock = std::chrono::steady_clock;
  std::vector<double> laps_;
  double cpu_start_ = thread_cpu_seconds();
  Clock::time_point last_ = Clock::now();
};

}  // namespace filterbench::host
