#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <string>
#include <utility>

namespace filterbench::host {

/// One line on standard error that rewrites itself. It shows only on a terminal.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (dirty_) std::fputs("\r\033[K", stderr);
  }

  /// The time remaining assumes that the work to come costs what the work so far did.
  void show(double fraction, const std::string& activity) {
    const auto now = Clock::now();
    if (fraction < std::exchange(fraction_, fraction)) started_ = now;  // the next piece of work has begun
    if (!on_terminal_ || now - shown_ < std::chrono::milliseconds(100) || fraction <= 0) return;
    shown_ = now;
    dirty_ = true;
    const auto left =
        std::lround(std::chrono::duration<double>(now - started_).count() * (1 - fraction) / fraction);
    fmt::print(stderr, "\r{:3.0f}%  {}:{:02}:{:02} left  {:.58}\033[K", 100 * fraction, left / 3600,
               left / 60 % 60, left % 60, activity);
  }

 private:
  using Clock = std::chrono::steady_clock;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0, dirty_ = false;
  double fraction_ = 0;
  Clock::time_point started_ = Clock::now(), shown_ = started_;
};

}  // namespace filterbench::host
