// Moves particles along a fixed velocity field, each by Heun steps of its own length.
//
// Between modes a gain can be thousands of times its usual size. Clipping it would give the wrong posterior,
// so the few particles that are there take short steps instead, and the others do not wait for them.
#pragma once

#include "cloud_frame.hpp"
#include "filterbench/belief/selection.hpp"
#include "filterbench/noise.hpp"

namespace filterbench::feedback {

class Flow {
 public:
  /// `max_move` is the longest step, in the cloud's standard deviations.
  explicit Flow(double max_move) : max_move_(max_move) {}

  struct Result {
    double substeps = 0;  ///< of the mean particle
    int stranded = 0;     ///< particles that did not arrive, or ran away and were put back
  };

  /// `velocity(x, out)` evaluates the field.
  Result advance(Block x, double duration, const CloudFrame& frame, auto velocity) {
    Result result;
    origins_.assign(x);
    moving_.sources = indices(x.columns);
    clocks_.assign(x.columns, {duration, duration});
    // A particle still moving at the end is circling a point where the field jumps, and stays there.
    for (int pass = 0; pass < most_passes && !moving_.sources.empty(); ++pass) {
      const auto count = static_cast<int>(moving_.sources.size());
      result.substeps += 1.0 * count / x.columns;
      const Block start = start_.shape(x.rows, count), trial = trial_.shape(x.rows, count);
      const Block first = first_.shape(x.rows, count), second = second_.shape(x.rows, count);
      moving_.gather(x, start);
      velocity(start, first);
      for (int k = 0; k < count; ++k) {
        Clock& clock = clocks_[moving_.sources[k]];
        clock.step = std::min({clock.step, clock.remaining,
                               max_move_ / size_of(frame, x.rows, [&](int i) { return first(i, k); })});
        for (int i = 0; i < x.rows; ++i) trial(i, k) = start(i, k) + clock.step * first(i, k);
      }
      velocity(trial, second);
      for (int k = 0; k < count; ++k) {
        const int particle = moving_.sources[k];
        Clock& clock = clocks_[particle];
        if (clock.step * size_of(frame, x.rows, [&](int i) { return second(i, k) - first(i, k); }) >
            bend * max_move_) {
          clock.step /= 3;
          continue;
        }
        for (int i = 0; i < x.rows; ++i) x(i, particle) += 0.5 * clock.step * (first(i, k) + second(i, k));
        clock.remaining -= clock.step;
        clock.step *= 2;
      }
      std::erase_if(moving_.sources, [&](int particle) { return !(clocks_[particle].remaining > 0); });
    }
    result.stranded = static_cast<int>(moving_.sources.size()) + recall_runaways(x, frame);
    return result;
  }

 private:
  static constexpr int most_passes = 300;
  static constexpr double bend =
      0.1;  // how much a step's two ends may disagree, relative to the longest step

  struct Clock {
    double remaining, step;
  };

  /// One stage moves a cloud by about a deviation at most, so a particle that ends far outside it, or at no
  /// finite place, has followed an error of the gain.
  [[nodiscard]] int recall_runaways(Block x, const CloudFrame& frame) const {
    const ConstBlock origins = origins_.block();
    int count = 0;
    for (int i = 0; i < x.rows; ++i) {
      const auto [least, most] = std::ranges::minmax(std::span(origins.row(i), x.columns));
      const double margin = 3 * frame.deviation(i) + 1e-9 * abs(most);
      for (int k = 0; k < x.columns; ++k) {
        if (x(i, k) >= least - margin && x(i, k) <= most + margin) continue;
        for (int j = 0; j < x.rows; ++j) x(j, k) = origins(j, k);
        ++count;
      }
    }
    return count;
  }

  static double size_of(const CloudFrame& frame, int states, auto entry) {
    double size = 0;
    for (int i = 0; i < states; ++i)
      size = std::max(size, abs(entry(i)) * inverse_or_zero(frame.deviation(i)));
    return size;
  }

  double max_move_;
  Selection moving_;
  std::vector<Clock> clocks_;
  Buffer origins_, start_, trial_, first_, second_;
};

}  // namespace filterbench::feedback
