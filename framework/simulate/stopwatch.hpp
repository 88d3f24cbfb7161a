#pragma once

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "platform/clocks.hpp"
#include "platform/heartbeat.hpp"

namespace filterbench::host {

/// Divides the process's CPU time among the parts of its work. Laps read the wall clock, which is far
/// cheaper. Only a long lap can hide a wait for the core, and only a plugin's own threads can do more than
/// the wall clock shows, so only then is the CPU clock asked.
class Stopwatch {
 public:
  /// Set while the threads are the host's own, as in training, whose parts nobody reads.
  static inline constinit bool is_off = false;

  explicit Stopwatch(std::size_t parts) : laps_(parts) {}

  /// Charges the time since the last lap to `part`.
  void lap(std::size_t part) {
    show_life();
    if (is_off) return;
    const auto now = Clock::now();
    if (now >= next_look_) look_for_threads(now);
    const double seconds = std::chrono::duration<double>(now - std::exchange(last_, now)).count();
    const double charged =
        seconds < long_lap_ ? seconds : std::max(0.0, process_cpu_seconds() - cpu_start_ - total_);
    laps_[part] += charged;
    total_ += charged;
  }

  [[nodiscard]] std::vector<double> cpu_seconds() const {
    std::vector<double> parts = laps_;
    const double scale = (process_cpu_seconds() - cpu_start_) / std::max(total_, 1e-300);
    for (double& part : parts) part *= scale;
    return parts;
  }

 private:
  using Clock = std::chrono::steady_clock;

  [[gnu::cold]] void look_for_threads(Clock::time_point now) {
    next_look_ = now + std::chrono::milliseconds(1);
    if (other_threads_have_run()) long_lap_ = 0;
  }

  std::vector<double> laps_;
  double total_ = 0;
  double long_lap_ = other_threads_have_run() ? 0 : 1e-4;
  double cpu_start_ = process_cpu_seconds();
  Clock::time_point last_ = Clock::now(), next_look_ = last_ + std::chrono::milliseconds(1);
};

}  // namespace filterbench::host
