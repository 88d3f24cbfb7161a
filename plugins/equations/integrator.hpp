// Solves dy/dt = rate(y) by the embedded Runge-Kutta pair of orders 5 and 4 of Bogacki and Shampine (1996).
// Each column has its own steps, so its result does not depend on the others. A column that explodes, or is
// too stiff, becomes NaN.
#pragma once

#include <memory>

#include "filterbench/algebra/sweep.hpp"
#include "filterbench/system.hpp"
#include "graph.hpp"

namespace filterbench::equations {

/// Rows of one quantity, whose error is controlled in root mean square. The tolerance is relative to their
/// largest change in a step, which neither their unit nor their origin affects.
struct WatchedRows {
  int first, count;
  double floor;  ///< an error that is negligible beside any change
  double tolerance;
  double ceiling = infinity;  ///< an error that is too large beside any change, if 1e-8 of the change is less
  /// False for a row that starts as a high power of time, whose relative error no first step can make small.
  bool in_first_step = true;
  /// The row passes any step of at most this share of the usual interval; the second if it starts from rest.
  double finest = 0, finest_from_rest = 0;
};

struct StepLimits {
  double usual_interval;
  double shortest = 0;  ///< a step this short is taken whatever its error
  Sources jumps = 0;    ///< along which the rate may jump

  /// Whether this many steps are too many to have covered only this much of an interval.
  [[nodiscard]] Mask are_too_many(int steps, Pack elapsed, double interval) const {
    constexpr int always_allowed = 250;
    return Pack(steps) >
           (steps <= always_allowed
                ? infinity
                : min(always_allowed + 2e4 / std::min(interval, usual_interval) * elapsed, 1e6));
  }
};

class Integrator {
 public:
  /// The steps taken: for each, the rows that it started from and then its length.
  using Trail = std::vector<Buffer>;

  struct Options {
    ConstBlock spans{};  ///< the time that each column is to cover, if not the step's dt
    ConstBlock noise{};  ///< for the first rows, a change that counts beside their own
    Block pace{};        ///< is lowered to the length of step that suits each column
    Trail* trail = nullptr;
  };

  Integrator(std::unique_ptr<const Map> rate, std::vector<WatchedRows> watched, StepLimits limits)
      : rate_(std::move(rate)), watched_(std::move(watched)), limits_(limits) {}

  [[nodiscard]] const Map& rate() const { return *rate_; }
  [[nodiscard]] const StepLimits& limits() const { return limits_; }

  /// In place.
  void advance(const Step& step, Block y, const Options& options) const;

  /// Turns the adjoints of where a trail ended into those of where it began, and adds to those of the
  /// controls.
  void pull_back(const Step& step, const Trail& trail, Block adjoints) const;

 private:
  class Run;

  std::unique_ptr<const Map> rate_;
  std::vector<WatchedRows> watched_;
  StepLimits limits_;
};

/// The length of the fewest equal steps, none over `longest`, that cover what is `left`.
inline Pack even_step(Pack left, Pack longest) {
  return select(left > 0.0, left / max(-floor(1e-9 - left / longest), 1.0), 0.0);
}

inline void abandon(Cursor at, Mask where, Block y) {
  for (int i = 0; i < y.rows && any(where); ++i) at.store(y, i, select(where, not_a_number, at.load(y, i)));
}

/// Calls `body(first, count)` for runs of columns that fit the cache with this many rows, and that a slow
/// column holds up no others beyond. The step's inputs apply to each as they stand.
void for_each_tile(const Step& step, int rows, int columns, auto body) {
  constexpr int widest = 128, most_numbers = 3840;  // a step keeps ten such blocks, in 300 KB
  const int least = std::clamp(most_numbers / rows, 1, widest);
  const auto width_of = [](ConstBlock inputs) { return inputs.empty() ? max_lanes : padded(inputs.columns); };
  const int period = std::max(width_of(step.controls), width_of(step.known));
  const int width = (least + period - 1) / period * period;
  for (int first = 0; first < columns; first += width) body(first, std::min(width, columns - first));
}

}  // namespace filterbench::equations
