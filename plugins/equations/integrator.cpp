#include "integrator.hpp"

#include <ranges>

#include "filterbench/algebra/small.hpp"

namespace filterbench::equations {
namespace {

/// The last stage is at the step's end, so its slope is the next step's first.
constexpr int stages = 7, last_stage = stages - 1;
constexpr std::array<std::array<double, last_stage>, stages> tableau{
    {{},
     {1.0 / 5},
     {3.0 / 40, 9.0 / 40},
     {44.0 / 45, -56.0 / 15, 32.0 / 9},
     {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
     {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
     {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}}};
constexpr std::array<double, stages> error_weights{71.0 / 57600,      0,          -71.0 / 16695, 71.0 / 1920,
                                                   -17253.0 / 339200, 22.0 / 525, -1.0 / 40};

/// As shares of what is allowed.
constexpr double aimed_error = 0.6, undefined_error = 1e30;

/// One stage's rows of a block that holds several.
Block of_stage(Block all, int stage, int rows) { return all.row_range(stage * rows, rows); }

void find_trial_point(int stage, ConstBlock y, ConstBlock length, ConstBlock slopes, Block point) {
  with_size<last_stage>(stage, [&](auto s) {
    sweep(y.columns, [&](Cursor at) {
      const Pack h = at.load(length, 0);
      for (int i = 0; i < y.rows; ++i) {
        Pack slope = tableau[s][0] * at.load(slopes, i);
        repeat(s, 1, s, [&](int j) { slope += tableau[s][j] * at.load(slopes, j * y.rows + i); });
        at.store(point, i, at.load(y, i) + h * slope);
      }
    });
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
    for (bool unfinished = start(); unfinished;) {
      ++attempts_;
      for (int s = 1; s < stages; ++s) {
        find_trial_point(s, y_, clock_.row_range(length, 1), slopes_, point_);
        method_.rate_->evaluate(step_, point_, of_stage(slopes_, s, y_.rows), {});
      }
      if (options_.trail != nullptr) copy(y_, options_.trail->emplace_back().shape(y_.rows + 1, y_.columns));
      unfinished = false;
      sweep(y_.columns, [&](Cursor at) { unfinished |= conclude_attempt(at); });
    }
  }

 private:
  enum ClockRow : std::uint8_t { left, length, clock_rows };

  [[nodiscard]] Pack span(Cursor at) const {
    return options_.spans.empty() ? Pack(step_.dt) : at.load(options_.spans, 0);
  }

  /// Like `conclude_attempt`, it returns whether any column has time left.
  bool start() {
    method_.rate_->evaluate(step_, y_, of_stage(slopes_, 0, y_.rows), {});
    bool unfinished = false;
    sweep(y_.columns, [&](Cursor at) {
      Pack size = 0.0;
      for (int w = 0; w < scales_.rows; ++w) {
        size += abs(at.load(y_, method_.watched_[w].row)) + abs(at.load(slopes_, method_.watched_[w].row));
        at.store(scales_, w, w < options_.noise.rows ? abs(at.load(options_.noise, w)) : Pack(0.0));
      }
      const Mask moves = span(at) > 0.0 && Pack::columns(at.column) < y_.columns, is_finite = size < infinity;
      abandon(at, moves && !is_finite, y_);
      at.store(clock_, left, select(moves && is_finite, span(at), 0.0));
      at.store(clock_, length, at.load(clock_, left));
      unfinished |= any(moves && is_finite);
    });
    return unfinished;
  }

  bool conclude_attempt(Cursor at) {
    const StepLimits& limits = method_.limits_;
    Pack remaining = at.load(clock_, left);
    const Mask is_active = remaining > 0.0;
    if (!any(is_active)) return false;

    // No step is short enough to cross a jump from rest with a small relative error.
    const double shortest = std::max(limits.shortest, limits.jumps != 0 ? 1e-12 * step_.dt : 0);
    const Pack h = at.load(clock_, length), error = error_of(at, h);
    const Mask is_shortest = h <= Pack(1.000001 * std::max(shortest, 1e-15 * step_.dt));
    const Mask accepted =
        is_active && (error <= 1.0 || (h <= Pack(1.000001 * shortest) && error < undefined_error));
    accept(at, accepted);
    if (options_.trail != nullptr)
      at.store(options_.trail->back().block(), y_.rows, select(accepted, h, 0.0));

    remaining -= select(accepted, h, 0.0);
    const Mask failed = remaining > 0.0 && ((is_shortest && !accepted) ||
                                            limits.are_too_many(attempts_, span(at) - remaining, step_.dt));
    abandon(at, failed, y_);
    at.store(clock_, left, remaining = select(failed, 0.0, remaining));
    const bool unfinished = any(remaining > 0.0);
    if (!unfinished && options_.pace.empty()) return at.store(clock_, length, 0.0), false;

    const Pack next = max(h * step_factor(error), shortest);
    at.store(clock_, length, even_step(remaining, next));
    if (!options_.pace.empty()) {
      const Pack pace = attempts_ == 1 ? next : span(at) * (1.5 / attempts_);
      const Mask has_arrived = accepted && remaining == 0.0 && !failed;
      at.store(options_.pace, 0, min(at.load(options_.pace, 0), select(has_arrived, pace, infinity)));
    }
    return unfinished;
  }

  /// The largest error of the latest attempt, over what is allowed.
  [[nodiscard]] Pack error_of(Cursor at, Pack h) const {
    Pack worst = 0.0;
    for (int w = 0; w < scales_.rows; ++w) {
      const WatchedRow& watched = method_.watched_[w];
      const auto slope = [&](int stage) { return at.load(slopes_, stage * y_.rows + watched.row); };
      Pack error = error_weights[0] * slope(0);
      repeat(Size<stages>{}, 2, stages, [&](int s) { error += error_weights[s] * slope(s); });

      const Pack before = at.load(y_, watched.row), earlier = at.load(scales_, w);
      const Pack scale = max(max(abs(at.load(point_, watched.row) - before), h * abs(slope(0))), earlier);
      at.store(new_scales_, w, scale);
      const Pack allowed = min(watched.tolerance * scale, max(watched.ceiling, 1e-8 * scale));
      Pack ratio = h * abs(error) / (allowed + 1e-13 * abs(before) + watched.floor);
      if (!watched.in_first_step) ratio *= select(earlier > 0.0, 1.0, 0.0);
      if (watched.finest > 0)
        ratio *= select(h > Pack(watched.finest * method_.limits_.usual_interval), 1.0, 0.0);
      worst = max(worst, select(ratio < undefined_error, ratio, undefined_error));
    }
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
    for (const WatchedRow& watched : method_.watched_) {
      const auto slope = [&](int stage) { return at.load(slopes_, stage * y_.rows + watched.row); };
      Pack low = slope(0), high = low, between = 0.0;
      for (int s = 1; s < stages; ++s) low = min(low, slope(s)), high = max(high, slope(s));
      for (int s = 0; s < stages; ++s) between += (slope(s) - low) * (high - slope(s));
      // The slopes of a stiff equation may seem to as well, but only by growing vastly.
      const Pack jump = high - low, first = abs(slope(0));
      found = found || (between < 0.05 * square(jump) && jump < 100.0 * first && jump > 0.5 * first);
    }
    return found;
  }

  void accept(Cursor at, Mask where) const {
    const auto take = [&](ConstBlock from, Block to) {
      for (int i = 0; i < from.rows; ++i) at.store(to, i, select(where, at.load(from, i), at.load(to, i)));
    };
    take(point_, y_);
    take(of_stage(slopes_, last_stage, y_.rows), slopes_);
    take(new_scales_, scales_);
  }

  const Integrator& method_;
  const Step& step_;
  Block y_;
  const Options& options_;
  Block slopes_, point_, scales_, new_scales_, clock_;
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
