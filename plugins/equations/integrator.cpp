#include "integrator.hpp"

#include <ranges>

#include "filterbench/algebra/small.hpp"

namespace filterbench::equations {
namespace {

/// The last stage is at the step's end, so its slope is the next step's first.
constexpr int stages = 8, last_stage = stages - 1;
constexpr std::array<std::array<double, last_stage>, stages> tableau{
    {{},
     {1.0 / 6},
     {2.0 / 27, 4.0 / 27},
     {183.0 / 1372, -162.0 / 343, 1053.0 / 1372},
     {68.0 / 297, -4.0 / 11, 42.0 / 143, 1960.0 / 3861},
     {597.0 / 22528, 81.0 / 352, 63099.0 / 585728, 58653.0 / 366080, 4617.0 / 20480},
     {174197.0 / 959244, -30942.0 / 79937, 8152137.0 / 19744439, 666106.0 / 1039181, -29421.0 / 29068,
      482048.0 / 414219},
     {587.0 / 8064, 0, 4440339.0 / 15491840, 24353.0 / 124800, 387.0 / 44800, 2152.0 / 5985,
      7267.0 / 94080}}};

/// The pair has two estimates of the error, since either may vanish by chance. The second is the solution
/// less one of order 4.
using Weights = std::array<double, stages>;
constexpr Weights first_estimate{-3.0 / 1280, 0, 6561.0 / 632320, -343.0 / 20800, 243.0 / 12800, -1.0 / 95};
constexpr Weights second_estimate = [] {
  Weights weights{
      2479.0 / 34992, 0, 123.0 / 416, 612941.0 / 3411720, 43.0 / 1440, 2272.0 / 6561, 79937.0 / 1113912,
      3293.0 / 556956};
  for (int s = 0; s < last_stage; ++s) weights[s] -= tableau[last_stage][s];
  return weights;
}();

/// As shares of what is allowed.
constexpr double aimed_error = 0.6, undefined_error = 1e30;

/// One stage's rows of a block that holds several.
Block of_stage(Block all, int stage, int rows) { return all.row_range(stage * rows, rows); }

/// Of one row's first `count` slopes. The weights are constants, so those that are 0 cost nothing.
Pack weighted_slopes(auto count, const auto& weights, auto slope) {
  Pack total = weights[0] * slope(0);
  repeat(count, 1, count, [&](int s) {
    if (weights[s] != 0) total += weights[s] * slope(s);
  });
  return total;
}

void find_trial_point(int stage, ConstBlock y, ConstBlock length, ConstBlock slopes, Block point) {
  with_size<last_stage>(stage, [=](auto s) {
    for (int i = 0; i < y.rows; ++i) {  // row by row, in the order of memory
      sweep(y.columns, [=](Cursor at) {
        const auto slope = [&](int earlier) { return at.load(slopes, earlier * y.rows + i); };
        at.store(point, i, at.load(y, i) + at.load(length, 0) * weighted_slopes(s, tableau[s], slope));
      });
    }
  });
}

/// What to multiply a step by, for its error to be at most the aim. It has few values, so that the steps stay
/// as they are when the start moves a little, and derivatives need not follow them.
Pack step_factor(Pack error) {
  static constexpr std::array factors{0.3, 0.42, 0.56, 0.7, 0.84, 1.0, 1.2, 1.5, 2.0, 4.0};
  Pack chosen = 0.17;
  repeat(Size<factors.size()>{}, [&](int i) {
    const double factor = factors[i], fifth_power = factor * factor * factor * factor * factor;
    chosen = select(error <= Pack(aimed_error / fifth_power), factor, chosen);
  });
  return chosen;
}

}  // namespace

class Integrator::Run {
 public:
  Run(const Integrator& method, const Step& step, Block y, const Options& options)
      : method_(method), step_(step), y_(y), options_(options) {
    thread_local Buffer storage;
    const int watched = static_cast<int>(method.watched_.size()), m = y.rows;
    const Block all = storage.shape((stages + 1) * m + 2 * watched + clock_rows, y.columns);
    slopes_ = all.row_range(0, stages * m);
    point_ = of_stage(all, stages, m);
    scales_ = all.row_range((stages + 1) * m, watched);
    new_scales_ = all.row_range((stages + 1) * m + watched, watched);
    clock_ = all.row_range(all.rows - clock_rows, clock_rows);
  }

  void finish() {
    start();
    take_steps();
  }

 private:
  enum ClockRow : std::uint8_t { left, length, clock_rows };

  /// Once most columns have arrived, each group of `max_lanes` that has not goes on by itself.
  void take_steps() {
    for (int open = open_groups(); open > 0; open = open_groups()) {
      if (3 * open * max_lanes > padded(y_.columns) || options_.trail != nullptr) {
        attempt();
        continue;
      }
      for (int first = 0; first < y_.columns; first += max_lanes) {
        if (is_open(first)) group_at(first).take_steps();
      }
    }
  }

  [[nodiscard]] bool is_open(int first) const {
    bool found = false;
    sweep(max_lanes, [&](Cursor at) { found |= any(Cursor{first + at.column}.load(clock_, left) > 0.0); });
    return found;
  }

  [[nodiscard]] int open_groups() const {
    int count = 0;
    for (int first = 0; first < y_.columns; first += max_lanes) count += is_open(first) ? 1 : 0;
    return count;
  }

  [[nodiscard]] Run group_at(int first) const {
    Run group = *this;
    const auto narrow = [first](auto&... blocks) {
      ((blocks = blocks.empty() ? blocks : blocks.column_range(first % padded(blocks.columns), max_lanes)),
       ...);
    };
    narrow(group.step_.controls, group.step_.known, group.y_, group.options_.spans, group.options_.pace,
           group.slopes_, group.point_, group.clock_, group.scales_, group.new_scales_);
    return group;
  }

  void attempt() {
    ++attempts_;
    for (int s = 1; s < stages; ++s) {
      find_trial_point(s, y_, clock_.row_range(length, 1), slopes_, point_);
      method_.rate_->evaluate(step_, point_, of_stage(slopes_, s, y_.rows), {});
    }
    if (options_.trail != nullptr) copy(y_, options_.trail->emplace_back().shape(y_.rows + 1, y_.columns));
    sweep(y_.columns, [&](Cursor at) { conclude_attempt(at); });
  }

  [[nodiscard]] Pack span(Cursor at) const {
    return options_.spans.empty() ? Pack(step_.dt) : at.load(options_.spans, 0);
  }

  void start() {
    method_.rate_->evaluate(step_, y_, of_stage(slopes_, 0, y_.rows), {});
    sweep(y_.columns, [&](Cursor at) {
      Pack size = 0.0;
      for (int w = 0; const WatchedRows& watched : method_.watched_) {
        Pack noise = 0.0;
        for (int i = watched.first; i < watched.first + watched.count; ++i) {
          size += abs(at.load(y_, i)) + abs(at.load(slopes_, i));
          if (i < options_.noise.rows) noise += square(at.load(options_.noise, i));
        }
        at.store(scales_, w++, noise);
      }
      const Mask moves = span(at) > 0.0 && Pack::columns(at.column) < y_.columns, is_finite = size < infinity;
      abandon(at, moves && !is_finite, y_);
      at.store(clock_, left, select(moves && is_finite, span(at), 0.0));
      at.store(clock_, length, at.load(clock_, left));
    });
  }

  void conclude_attempt(Cursor at) {
    const StepLimits& limits = method_.limits_;
    Pack remaining = at.load(clock_, left);
    const Mask is_active = remaining > 0.0;
    if (!any(is_active)) return;

    // No step is short enough to cross a jump from rest with a small relative error.
    const double shortest = std::max(limits.shortest, limits.jumps != 0 ? 1e-12 * step_.dt : 0);
    const Pack h = at.load(clock_, length), error = error_of(at, h);
    const Mask is_shortest = h <= Pack(1.000001 * std::max(shortest, 1e-15 * step_.dt));
    const Mask accepted =
        is_active && (error <= 1.0 || (h <= Pack(1.000001 * shortest) && error < undefined_error));
    take(at, accepted, point_, y_);
    if (options_.trail != nullptr)
      at.store(options_.trail->back().block(), y_.rows, select(accepted, h, 0.0));

    remaining -= select(accepted, h, 0.0);
    const Mask failed = remaining > 0.0 && ((is_shortest && !accepted) ||
                                            limits.are_too_many(attempts_, span(at) - remaining, step_.dt));
    abandon(at, failed, y_);
    at.store(clock_, left, remaining = select(failed, 0.0, remaining));
    const bool unfinished = any(remaining > 0.0);
    if (unfinished) {
      take(at, accepted, of_stage(slopes_, last_stage, y_.rows), slopes_);
      take(at, accepted, new_scales_, scales_);
    }
    if (!unfinished && options_.pace.empty()) return at.store(clock_, length, 0.0);

    const Pack next = max(h * step_factor(error), shortest);
    at.store(clock_, length, even_step(remaining, next));
    if (!options_.pace.empty()) {
      const Pack pace = attempts_ == 1 ? next : span(at) * (1.5 / attempts_);
      const Mask has_arrived = accepted && remaining == 0.0 && !failed;
      at.store(options_.pace, 0, min(at.load(options_.pace, 0), select(has_arrived, pace, infinity)));
    }
  }

  /// The squared error of some rows in the latest attempt, over what is allowed. Also sets their new scale.
  [[nodiscard]] Pack squared_error(Cursor at, Pack h, int w) const {
    const WatchedRows& watched = method_.watched_[w];
    Pack first = 0.0, second = 0.0, change = 0.0, speed = 0.0, size = 0.0;  // sums of squares
    for (int i = watched.first; i < watched.first + watched.count; ++i) {
      const auto slope = [&](int stage) { return at.load(slopes_, stage * y_.rows + i); };
      first += square(weighted_slopes(Size<stages>{}, first_estimate, slope));
      second += square(weighted_slopes(Size<stages>{}, second_estimate, slope));
      change += square(at.load(point_, i) - at.load(y_, i));
      speed += square(slope(0));
      size += square(at.load(y_, i));
    }
    const Pack earlier = at.load(scales_, w), scale = max(max(change, square(h) * speed), earlier);
    at.store(new_scales_, w, scale);
    const Pack allowed =
        min(square(watched.tolerance) * scale, max(watched.count * square(watched.ceiling), 1e-16 * scale));
    Pack ratio =
        square(h) * max(second, first) / (allowed + 1e-26 * size + watched.count * square(watched.floor));
    if (!watched.in_first_step) ratio *= select(earlier > 0.0, 1.0, 0.0);
    if (watched.finest > 0) {
      const Pack finest = select(speed > 0.0, watched.finest, watched.finest_from_rest);
      ratio *= select(h > finest * method_.limits_.usual_interval, 1.0, 0.0);
    }
    return ratio;
  }

  /// The largest error of the latest attempt, over what is allowed.
  [[nodiscard]] Pack error_of(Cursor at, Pack h) const {
    Pack worst = 0.0;
    for (int w = 0; w < scales_.rows; ++w) {
      const Pack ratio = squared_error(at, h, w);
      worst = max(worst, select(is_number(ratio), ratio, infinity));
    }
    worst = min(sqrt(worst), undefined_error);
    const bool may_slide = (method_.limits_.jumps & sources(Source::state)) != 0;
    const Mask is_stuck =
        h <= Pack(may_slide ? step_.dt / 1000 : 0) && worst > 1.0 && worst < undefined_error;
    return any(is_stuck) ? select(is_stuck && straddles_jump(at), aimed_error, worst) : worst;
  }

  /// Whether the slopes of some row take just two values. A state that slides along a jump of the rate, as
  /// with dry friction, crosses it at every step however short, and strays from it by no more than one step's
  /// change.
  [[nodiscard]] Mask straddles_jump(Cursor at) const {
    Mask found = Pack(1.0) < 0.0;
    const auto rows_of = [](const WatchedRows& watched) {
      return std::views::iota(watched.first, watched.first + watched.count);
    };
    for (const int i : method_.watched_ | std::views::transform(rows_of) | std::views::join) {
      const auto slope = [&](int stage) { return at.load(slopes_, stage * y_.rows + i); };
      Pack low = slope(0), high = low, between = 0.0;
      for (int s = 1; s < stages; ++s) low = min(low, slope(s)), high = max(high, slope(s));
      for (int s = 0; s < stages; ++s) between += (slope(s) - low) * (high - slope(s));
      // The slopes of a stiff equation may seem to as well, but only by growing vastly.
      const Pack jump = high - low, first = abs(slope(0));
      found = found || (between < 0.05 * square(jump) && jump < 100.0 * first && jump > 0.5 * first);
    }
    return found;
  }

  static void take(Cursor at, Mask where, ConstBlock from, Block to) {
    for (int i = 0; i < from.rows; ++i) at.store(to, i, select(where, at.load(from, i), at.load(to, i)));
  }

  const Integrator& method_;
  Step step_;
  Block y_;
  Options options_;
  Block slopes_, point_, clock_;
  Block scales_,
      new_scales_;  ///< of each group of watched rows, the largest sum of squared changes in a step
  int attempts_ = 0;
};

void Integrator::advance(const Step& step, Block y, const Options& options) const {
  Run(*this, step, y, options).finish();
}

void Integrator::pull_back(const Step& step, const Trail& trail, Block adjoints) const {
  thread_local Buffer point_storage, slope_storage;
  const int m = adjoints.rows, columns = adjoints.columns;
  point_storage.shape(last_stage * m, columns);
  slope_storage.shape(last_stage * m, columns);
  for (const Buffer& taken : trail | std::views::reverse) {
    const ConstBlock y = taken.block().row_range(0, m), length = taken.block().row_range(m, 1);
    const Block points = point_storage.tracked(), slopes = slope_storage.tracked();
    copy(y, points);
    for (int s = 1; s < last_stage; ++s) {
      rate_->evaluate(step, of_stage(points, s - 1, m), of_stage(slopes, s - 1, m), {});
      find_trial_point(s, y, length, slopes, of_stage(points, s, m));
    }
    for (int s = last_stage; s >= 0; --s) {
      if (s < last_stage) rate_->pull_back(step, of_stage(points, s, m), of_stage(slopes, s, m), {});
      const ConstBlock of_point = s < last_stage ? of_stage(points, s, m).adjoints() : adjoints;
      sweep(columns, [&](Cursor at) {
        for (int i = 0; i < m; ++i) {
          const Pack adjoint = at.load(of_point, i), of_slope = at.load(length, 0) * adjoint;
          for (int j = 0; j < s; ++j) at.add(slopes.adjoints(), j * m + i, tableau[s][j] * of_slope);
          if (s < last_stage) at.add(adjoints, i, adjoint);
        }
      });
    }
  }
}

}  // namespace filterbench::equations
