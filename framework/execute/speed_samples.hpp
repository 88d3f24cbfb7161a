// The speed gate compares a dozen or so timings of each cell. A simulation's blocks give as many. A log may
// be a single block, so its run is cut into slices, and a short one is replayed until there are enough.
#pragma once

#include "calibration.hpp"
#include "score/outcome.hpp"
#include "simulate/closed_loop.hpp"

namespace filterbench::host {

class SpeedSamples {
 public:
  static constexpr int wanted = 16, fewest = 6;

  /// A timing is that of `usual_steps`, however many its slice has.
  SpeedSamples(Stopwatch& stopwatch, double usual_steps) : stopwatch_(stopwatch), usual_steps_(usual_steps) {}

  void start() {
    timings.clear();
    part_seconds.assign(part_count, 0);
    stopwatch_ = Stopwatch(part_count);
    total_ = steps_ = 0;
  }

  /// Work for the measures that belongs to no slice.
  void leave_out(auto work) {
    const double start = process_cpu_seconds();
    work();
    const double seconds = process_cpu_seconds() - start;
    part_seconds[measures_part] += seconds;
    stopwatch_.skip(seconds);
  }

  void count_step() { ++steps_; }
  /// Slices grow with the run, so that a long one has few.
  void cut_if_due() {
    if (stopwatch_.seconds() >= std::max(least_seconds, total_ / wanted)) cut();
  }
  /// What is left makes a timing only if there is no other.
  void finish() {
    const bool is_needed = timings.empty();
    cut();
    if (!is_needed) timings.pop_back();
  }

  std::vector<Timing> timings;
  std::vector<double> part_seconds;  ///< of all the slices

 private:
  static constexpr double least_seconds = 0.003;

  void cut() {
    std::vector<double> parts = stopwatch_.cpu_seconds();
    for (std::size_t p = 0; p < parts.size(); ++p) {
      part_seconds[p] += parts[p], total_ += parts[p];
      parts[p] *= usual_steps_ / std::max(steps_, 1.0);
    }
    timings.push_back({parts, calibration_seconds()});
    stopwatch_ = Stopwatch(part_count);
    steps_ = 0;
  }

  Stopwatch& stopwatch_;
  double usual_steps_, total_ = 0, steps_ = 0;
};

}  // namespace filterbench::host
