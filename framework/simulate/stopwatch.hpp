#pragma once

#include <x86intrin.h>

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "platform/clocks.hpp"
#include "platform/heartbeat.hpp"

namespace filterbench::host {

/// Divides the process's CPU time among the parts of its work. Laps read the processor's time-stamp counter,
/// which is far cheaper. Only a long lap can hide a wait for the core, and only a plugin's own threads can do
/// more than that counter shows, so only then is the CPU clock asked.
class Stopwatch {
 public:
  enum Clock : bool { cpu_clock, wall_clock };

  /// Set while the threads are the host's own, as in training, whose parts nobody reads.
  static inline constinit bool is_off = false;

  explicit Stopwatch(std::size_t parts, Clock clock = cpu_clock) : laps_(parts), clock_(clock) {}

  /// Charges the time since the last lap to `part`.
  void lap(std::size_t part) {
    show_life();
    if (is_off) return;
    const std::uint64_t now = __rdtsc();
    double seconds = tick_ * static_cast<double>(static_cast<std::int64_t>(now - std::exchange(last_, now)));
    if (total_ + seconds >= next_look_) look_for_threads(seconds);
    if ((seconds >= long_lap_ && clock_ == cpu_clock) || seconds < 0)
      seconds = std::max(0.0, process_cpu_seconds() - cpu_start_ - total_);
    laps_[part] += seconds;
    total_ += seconds;
  }

  /// In place of a lap: leaves out the time since the last, which took this much CPU time.
  void skip(double cpu_seconds) { cpu_start_ += cpu_seconds, last_ = __rdtsc(); }

  /// As the laps have it so far.
  [[nodiscard]] double seconds() const { return total_; }
  [[nodiscard]] double seconds(std::size_t part) const { return laps_[part]; }

  [[nodiscard]] std::vector<double> cpu_seconds() const {
    std::vector<double> parts = laps_;
    const double scale = (process_cpu_seconds() - cpu_start_) / std::max(total_, 1e-300);
    for (double& part : parts) part *= scale;
    return parts;
  }

 private:
  /// The least of three estimates, since an interruption before a reading of the clock lengthens one.
  static double seconds_per_tick() {
    static const double least = [] {
      using Steady = std::chrono::steady_clock;
      const auto estimate = [] {
        const auto start = Steady::now();
        const std::uint64_t first = __rdtsc();
        while (Steady::now() < start + std::chrono::microseconds(50)) continue;
        const auto ticks = static_cast<double>(__rdtsc() - first);
        return std::chrono::duration<double>(Steady::now() - start).count() / ticks;
      };
      return std::min({estimate(), estimate(), estimate()});
    }();
    return least;
  }

  [[gnu::cold]] void look_for_threads(double seconds) {
    next_look_ = total_ + std::min(seconds, long_lap_) + 1e-3;
    if (other_threads_have_run()) long_lap_ = 0;
  }

  std::vector<double> laps_;
  Clock clock_;
  double tick_ = seconds_per_tick(), total_ = 0, next_look_ = 1e-3;
  double long_lap_ = other_threads_have_run() ? 0 : 1e-4;
  double cpu_start_ = process_cpu_seconds();
  std::uint64_t last_ = __rdtsc();
};

}  // namespace filterbench::host
