#include "step_timer.hpp"

namespace filterbench::host {

StepTimer::StepTimer(const std::function<ClosedLoop()>& make_loop) {
  for (int i = 0; i < 3; ++i) loops_.push_back(make_loop());
}

void StepTimer::time(int first_episode, int episodes, int steps) {
  episodes_ = episodes;
  seconds_.assign(static_cast<std::size_t>(steps + 1) * episodes, std::numeric_limits<float>::infinity());
  for (ClosedLoop& loop : loops_) {
    loop.stopwatch = Stopwatch(part_count, Stopwatch::wall_clock);
    for (int e = 0; e < episodes; ++e) {
      loop.start(first_episode + e, 1);
      for (std::size_t k = 0; std::cmp_less_equal(k, steps); ++k) {
        const double before = loop.stopwatch.seconds(filter_part);
        if (k > 0) loop.act();
        loop.observe();
        std::ignore = loop.filter().belief();
        loop.stopwatch.lap(filter_part);
        float& least = seconds_[k * episodes + e];
        least = std::min(least, static_cast<float>(loop.stopwatch.seconds(filter_part) - before));
      }
    }
  }
}

ConstBlock StepTimer::seconds_at(int step) {
  std::copy_n(&seconds_[static_cast<std::size_t>(step) * episodes_], episodes_,
              row_.shape(1, episodes_).data);
  return row_.block();
}

}  // namespace filterbench::host
