#include "diffusion.hpp"

#include <ranges>

#include "filterbench/random.hpp"
#include "filterbench/runge_kutta.hpp"

namespace filterbench::equations {
namespace {

/// Of an interval: the most panels that the shape of the drift or of G may ask for. Error control may add
/// more.
constexpr double panels_for_curvature = 12, panels_for_intensity = 32;
/// The panels per unit of time for each unit of G'^2 and of |G G''|.
constexpr double panels_per_slope = 10, panels_per_bend = 14;

/// It makes a flow last about 0.35 of the drift's fastest time constant, where Simpson's rule errs by 0.13%.
constexpr double tolerance = 6e-7;
/// From one panel to the next. A path that passes through calm states will soon be back among the fast ones.
constexpr double growth = 1.25;

/// Calls `noise(time, weight)` and `flow(step)` in turn, for equal panels.
void follow_simpson(Step step, int panels, auto noise, auto flow) {
  const double start = step.time;
  step.dt /= 2 * panels;
  noise(0.0, step.dt / 3);
  for (int i = 1; i <= 2 * panels; ++i) {
    step.time = start + (i - 1) * step.dt;
    flow(step);
    noise(i * step.dt, (i == 2 * panels ? 1 : i % 2 == 1 ? 4 : 2) * step.dt / 3);
  }
}

int fixed_panels(const Step& step, double substep) { return (substeps_in(step.dt, substep) + 1) / 2; }

}  // namespace

/// The rows that are integrated are those of `Sde::rates`, and then the integral of each variance that
/// changes along a path, so that the error control sees it change.
struct Diffusion::Scheme {
  Scheme(Sde sde, int depth)
      : first_variance(static_cast<int>(sde.rates().size())),
        drift(watching_variances(sde)),
        increments(sde, rows),
        intensity(sde.map_of(sde.intensity.values, first_variance)),
        least_panels(sde.intensity_jumps_in_time ? panels_for_intensity : std::max(depth, 1)),
        may_bend(rows > first_variance || !is_affine_in(sde.graph, sde.drift, driven_states(sde))) {
    for (const Increments::Turn& turn : increments.turns()) {
      for (int i = 0; i < turn.group->normals; ++i) {
        const auto count = static_cast<double>(typical_normals.size());
        const double wave = std::sin(1 + count * (count + 2));
        typical_normals.push_back(std::copysign(0.8, wave) + 0.3 * wave);
      }
    }
  }

  static Expressions driven_states(Sde& sde) {
    Expressions states;
    for (int i = 0; i < sde.states(); ++i) {
      if (!is_zero(sde.intensity(i, i))) states.push_back(sde.graph.input(Source::state, i));
    }
    return states;
  }

  /// Also counts the rows.
  Integrator watching_variances(Sde& sde) {
    Expressions rates = sde.rates();
    std::vector<WatchedRows> watched;
    for (int i = 0; i < sde.states(); ++i) {
      if ((sde.intensity(i, i).reads() & sources(Source::state)) == 0) continue;
      // Where a variance starts from 0, as that of sqrt(x) does, no step has a small relative error. Unless
      // it jumps there, it is also too small to matter.
      watched.push_back({.first = static_cast<int>(rates.size()),
                         .count = 1,
                         .floor = square(1e-9 * sde.sizes[i]),
                         .tolerance = 10 * tolerance,
                         .finest = 1.0 / 128,
                         .finest_from_rest = sde.limits.jumps != 0 ? 1.0 / 128 : 1.0 / 16});
      rates.push_back(sde.intensity(i, i));
    }
    rows = static_cast<int>(rates.size());
    return sde.integrator_of(rates, tolerance, watched);
  }

  int first_variance, rows = 0;
  Integrator drift;
  Increments increments;
  std::unique_ptr<const Map> intensity;
  double least_panels;
  bool may_bend;                        ///< the drift or G, along the noise
  std::vector<double> typical_normals;  ///< of all turns; uneven, so that no difference of states hides them
};

/// The paths of some columns over one interval.
class Diffusion::Paths {
 public:
  Paths(const Diffusion& diffusion, const Step& step, ConstBlock x, Random random, bool recorded = false)
      : diffusion_(diffusion),
        scheme_(*diffusion.scheme_),
        step_(step),
        random_(random),
        recorded_(recorded) {
    thread_local Buffer storage;
    const int inputs = scheme_.rows + 1 + scheme_.increments.most_normals();
    const Block all = storage.shape(inputs + 2 * x.rows + clock_rows, x.columns);
    inputs_ = all.row_range(0, inputs);
    y_ = all.row_range(0, scheme_.rows);
    moved_ = all.row_range(inputs, x.rows);
    noise_ = all.row_range(inputs + x.rows, x.rows);
    clock_ = all.row_range(all.rows - clock_rows, clock_rows);
    start_from(x);
    const std::optional<double> substep = diffusion.sde_->substep;
    substep ? follow_evenly(fixed_panels(step, *substep)) : follow_with_control(x);
  }

  [[nodiscard]] ConstBlock ends() const { return y_.row_range(0, moved_.rows); }
  /// The most that any column took.
  [[nodiscard]] int panels() const { return panels_; }

  /// Only if they were recorded.
  void pull_back(ConstBlock x, ConstBlock ends) {
    const Block adjoints = y_;
    fill(adjoints, 0);
    copy(ends.adjoints(), adjoints);
    for (Move& move : moves_ | std::views::reverse) {
      if (move.map == nullptr) {
        scheme_.drift.pull_back(step_, move.trail, adjoints);
        continue;
      }
      const Block from = move.from.tracked();
      Block to = moved_;
      to.adjoint = adjoints.data;
      move.map->pull_back(move.step, from, to, {});
      copy(from.adjoints().row_range(0, x.rows), adjoints);
    }
    add_to_adjoints(adjoints, x);
  }

 private:
  enum ClockRow : std::uint8_t { left, half, pace, longest, local, weight, clock_rows };

  /// A map's application, or else a flow with error control.
  struct Move {
    const Map* map = nullptr;
    Step step{};
    Buffer from{};
    Integrator::Trail trail{};
  };

  [[nodiscard]] Block row(ClockRow which) const { return clock_.row_range(which, 1); }

  /// That which the error control and the trial at the interval's start allow.
  [[nodiscard]] Pack usual_panel(Cursor at) const {
    return min(2.0 * at.load(clock_, pace), at.load(clock_, longest));
  }

  void start_from(ConstBlock x) {
    copy(x, y_);
    fill(y_.row_range(x.rows, y_.rows - x.rows), 0);
  }

  void follow_evenly(int panels) {
    panels_ = panels;
    follow_simpson(
        step_, panels,
        [&](double time, double length) {
          fill(y_.row_range(moved_.rows, scheme_.first_variance - moved_.rows), time);
          fill(row(weight), length);
          add_noise();
        },
        [&](const Step& part) { apply(diffusion_.flow_, part, moved_.rows); });
  }

  void follow_with_control(ConstBlock x) {
    choose_first_panel(x);
    while (begin_panel()) {
      ++panels_;
      add_noise();
      flow();
      sweep(y_.columns, [&](Cursor at) { at.store(clock_, weight, at.load(clock_, half) * (4.0 / 3)); });
      add_noise();
      flow();
    }
    add_noise();
  }

  /// The noise that ends a panel is drawn with that which starts the next. Returns whether there is a next.
  bool begin_panel() {
    y_.rows > scheme_.first_variance ? follow_intensity() : fill(row(local), infinity);
    bool unfinished = false;
    sweep(y_.columns, [&](Cursor at) {
      const Pack remaining = select(abs(at.load(y_, 0)) < infinity, at.load(clock_, left), 0.0);
      const Pack earlier = at.load(clock_, half), limit = min(usual_panel(at), at.load(clock_, local));
      const Pack panel = even_step(remaining, panels_ == 0 ? limit : min(limit, 2 * growth * earlier));
      const Mask explodes = panel < min(1.9 * earlier, 1e-9 * step_.dt) && panel < remaining;
      const Mask is_stiff =
          remaining > 0.0 && scheme_.drift.limits().are_too_many(panels_, step_.dt - remaining, step_.dt);
      abandon(at, explodes || is_stiff, y_);
      at.store(clock_, left, remaining - panel);
      at.store(clock_, half, 0.5 * panel);
      at.store(clock_, pace, infinity);
      at.store(clock_, weight, (earlier + 0.5 * panel) * (1.0 / 3));
      unfinished |= any(panel > 0.0);
    });
    return unfinished;
  }

  void flow() {
    scheme_.drift.advance(step_, y_,
                          {row(half), noise_, row(pace), recorded_ ? &moves_.emplace_back().trail : nullptr});
  }

  void add_noise() {
    for (const Increments::Turn& turn : scheme_.increments.turns()) {
      random_.normal(prepare(turn));
      apply(*turn.group->map, step_, y_.rows + 1 + turn.group->normals);
    }
  }

  /// Returns the rows for its normal numbers.
  Block prepare(const Increments::Turn& turn) {
    sweep(y_.columns,
          [&](Cursor at) { at.store(inputs_, y_.rows, sqrt(turn.share * at.load(clock_, weight))); });
    return inputs_.row_range(y_.rows + 1, turn.group->normals);
  }

  void apply(const Map& map, const Step& step, int rows) {
    if (recorded_) moves_.emplace_back(Move{&map, step}).from.assign(inputs_.row_range(0, rows));
    map.evaluate(step, inputs_.row_range(0, rows), moved_, {});
    copy(moved_, y_);
  }

  /// Calls `use` each time that `moved_` holds the states after one turn of a typical noise, of the length
  /// `weight`.
  void try_noise(auto use) {
    for (int count = 0; const Increments::Turn& turn : scheme_.increments.turns()) {
      const Block normals = prepare(turn);
      for (int i = 0; i < normals.rows; ++i) fill(normals.row_range(i, 1), scheme_.typical_normals[count++]);
      turn.group->map->evaluate(step_, inputs_, moved_, {});
      use();
    }
  }

  /// By a trial from x moved as far as the interval's noise typically would. That stirs every rate that the
  /// noise will, even where x is a fixed point.
  void choose_first_panel(ConstBlock x) {
    fill(row(weight), step_.dt);
    try_noise([&] { copy(moved_, y_); });
    sweep(x.columns, [&](Cursor at) {
      for (int i = 0; i < x.rows; ++i) at.store(noise_, i, at.load(y_, i) - at.load(x, i));
    });
    scheme_.may_bend ? limit_panels(x) : fill(row(longest), step_.dt / scheme_.least_panels);

    fill(row(half), y_.rows > scheme_.first_variance ? step_.dt : step_.dt / 2);
    fill(row(pace), infinity);
    scheme_.drift.advance(step_, y_, {row(half), noise_, row(pace)});
    start_from(x);
    sweep(x.columns, [&](Cursor at) {
      at.store(clock_, left, select(Pack::columns(at.column) < x.columns, step_.dt, 0.0));
      at.store(clock_, half, 0.0);
      // From now on it stands for the noise of one panel.
      const Pack share = sqrt(usual_panel(at) / step_.dt);
      for (int i = 0; i < x.rows; ++i) at.store(noise_, i, share * at.load(noise_, i));
    });
  }

  /// The rates at `start`, and one and two `shift`s back from it.
  [[nodiscard]] std::array<ConstBlock, 3> rates_along(ConstBlock start, ConstBlock shift) const {
    thread_local Buffer storage;
    const int m = y_.rows;
    const Block all = storage.shape(4 * m, y_.columns), point = all.row_range(3 * m, m);
    copy(y_, point);
    copy(start, point);
    for (int k = 0; k < 3; ++k) {
      scheme_.drift.rate().evaluate(step_, point, all.row_range(k * m, m), {});
      sweep(y_.columns, [&](Cursor at) {
        for (int i = 0; i < shift.rows && k < 2; ++i) at.add(point, i, -at.load(shift, i));
      });
    }
    return {all.row_range(0, m), all.row_range(m, m), all.row_range(2 * m, m)};
  }

  /// The splitting errs as the square of a panel's length times the rates G'^2 and G G'', at which the noise
  /// changes its own size. They differ along a path, and a trial as wide as the interval's noise may step
  /// over them, so each panel has a trial of its own.
  void follow_intensity() {
    thread_local Buffer storage;
    const int n = moved_.rows;
    const Block both = storage.shape(2 * n, y_.columns), end = both.row_range(0, n),
                shift = both.row_range(n, n);
    fill(shift, 0);
    sweep(y_.columns, [&](Cursor at) { at.store(clock_, weight, 0.5 * usual_panel(at)); });
    try_noise([&] {
      sweep(y_.columns, [&](Cursor at) {
        for (int i = 0; i < n; ++i) {
          at.add(shift, i, at.load(moved_, i) - at.load(y_, i));
          at.store(end, i, at.load(y_, i) + at.load(shift, i));
        }
      });
    });
    const std::array rates = rates_along(end, shift);
    sweep(y_.columns, [&](Cursor at) {
      Pack change = 0.0;
      for (int i = scheme_.first_variance; i < y_.rows; ++i) {
        const Pack g = sqrt(at.load(rates[1], i)), inverse = 1.0 / (g + 1e-150);
        const Pack up = (sqrt(at.load(rates[0], i)) - g) * inverse,
                   down = (sqrt(at.load(rates[2], i)) - g) * inverse;
        change = max(change, panels_per_slope * square(0.5 * (up - down)) + panels_per_bend * abs(up + down));
      }
      // Where G vanishes those rates have no bound, so the panels are at most a few times the drift's.
      const Pack most = max(panels_for_intensity, (2 * step_.dt) / at.load(clock_, pace));
      at.store(clock_, local,
               step_.dt / nearest_integer(min(most, change * step_.dt / at.load(clock_, weight))));
    });
  }

  /// A flow may be exact while the splitting is not, where the drift bends or G changes within the noise's
  /// reach. Both show in the rates at x and at the trial point on either side of it.
  void limit_panels(ConstBlock x) {
    const int m = y_.rows;
    const std::array rates = rates_along(y_, noise_);
    sweep(x.columns, [&](Cursor at) {
      const auto at_most = [](Pack value, double most) { return select(value < most, value, most); };
      Pack nonlinear = 0.0, panels = scheme_.least_panels;
      for (int i = 0; i < m; ++i) {
        const Pack rate = at.load(rates[1], i), up = at.load(rates[0], i) - rate,
                   down = at.load(rates[2], i) - rate;
        const Pack rounding = 1e-12 * abs(rate) + 1e-300;
        if (i < x.rows) {
          const Pack bend = abs(up + down),
                     linear = abs(up - down) + abs(at.load(noise_, i)) * (1 / step_.dt);
          nonlinear = max(nonlinear, at_most(bend / (bend + linear + rounding), 1));
        } else if (i >= scheme_.first_variance) {
          const Pack change = (abs(up) + abs(down)) / (4.0 * rate + rounding);
          panels = max(panels, at_most(panels_per_slope * square(change), panels_for_intensity));
        }
      }
      at.store(clock_, longest,
               step_.dt / nearest_integer(max(panels, panels_for_curvature * sqrt(nonlinear))));
    });
  }

  const Diffusion& diffusion_;
  const Scheme& scheme_;
  const Step& step_;
  Random random_;
  bool recorded_;
  Block inputs_, y_, moved_, noise_, clock_;  ///< `inputs_` are an increment's, and start with `y_`
  int panels_ = 0;
  std::vector<Move> moves_;
};

Diffusion::Diffusion(const std::shared_ptr<const Sde>& sde, const Map& flow, int depth)
    : sde_(sde),
      flow_(flow),
      covariance_(sde, true),
      scheme_([=] { return std::make_unique<Scheme>(*sde, depth); }) {}

Diffusion::~Diffusion() = default;

/// A stream of their own, since how many numbers the paths use depends on the slowest of them.
void Diffusion::draw(const Step& step, ConstBlock x, Random& random, Block next) const {
  const Random own = random.split();
  for_each_tile(step, x.rows, x.columns, [&](int first, int count) {
    const Paths paths(*this, step, x.column_range(first, count), own.from_column(first));
    copy(paths.ends(), next.column_range(first, count));
  });
}

void Diffusion::pull_back(const Step& step, ConstBlock x, Random& random, Block next) const {
  const Random own = random.split();
  for_each_tile(step, x.rows, x.columns, [&](int first, int count) {
    const ConstBlock tile = x.column_range(first, count);
    Paths(*this, step, tile, own.from_column(first), true).pull_back(tile, next.column_range(first, count));
  });
}

std::string Diffusion::formula(int state) const {
  const FormulaCovariance& intensity = sde_->intensity;
  int noisy = state;
  for (int i = 0; i < intensity.rows && is_zero(intensity(noisy, noisy)); ++i) noisy = i;
  return intensity.texts[intensity.place(noisy, noisy)].text() + " makes " + sde_->space.names[state] +
         " explode, or takes it where " + sde_->texts[state].text() +
         " is undefined or too stiff, so its path";
}

std::vector<Substep> Diffusion::substeps(const Step& step, ConstBlock typical) const {
  const Scheme& scheme = *scheme_;
  const int n = typical.rows;
  // The rows of `Scheme::intensity` or of an increment, at `time` into the interval.
  const auto inputs_at = [n, &scheme](ConstBlock x, double time, int rows) {
    thread_local Buffer storage;
    const Block inputs = storage.shape(rows, x.columns);
    copy(x, inputs);
    fill(inputs.row_range(n, std::min(rows, scheme.rows) - n), time);
    return inputs;
  };

  std::vector<Substep> all;
  const auto add_flow = [&](const Step& part) {
    all.push_back({[=, this, &scheme](ConstBlock x, std::span<const double>, Block next) {
      if (sde_->substep) return flow_.evaluate(part, x, next, {});
      for_each_tile(step, x.rows, x.columns, [&](int first, int count) {
        const Block inputs = inputs_at(x.column_range(first, count), part.time - step.time, scheme.rows + 1);
        fill(inputs.row_range(scheme.rows, 1), part.dt);
        scheme.drift.advance(step, inputs.row_range(0, scheme.rows), {inputs.row_range(scheme.rows, 1)});
        copy(inputs.row_range(0, n), next.column_range(first, count));
      });
    }});
  };
  const auto add_gaussian = [&](double time, double length) {
    Buffer entries(static_cast<int>(sde_->intensity.values.size()), 1);
    scheme.intensity->evaluate(step, inputs_at(typical.column_range(0, 1), time, scheme.first_variance),
                               entries.block(), {});
    if (all.empty())
      all.push_back({[](ConstBlock x, std::span<const double>, Block next) { copy(x, next); }});
    Covariance noise = sde_->intensity.numbers(entries.block());
    for (double& entry : noise.values) entry *= length;
    all.back().noise = zero_mean(noise);
  };
  const auto add_increments = [&](double time, double length) {
    for (const Increments::Turn& turn : scheme.increments.turns()) {
      const auto move = [=, rows = scheme.rows](ConstBlock x, std::span<const double> normals, Block next) {
        const Block inputs = inputs_at(x, time, rows + 1 + turn.group->normals);
        fill(inputs.row_range(rows, 1), std::sqrt(turn.share * length));
        for (int i = 0; i < turn.group->normals; ++i) fill(inputs.row_range(rows + 1 + i, 1), normals[i]);
        turn.group->map->evaluate(step, inputs, next, {});
      };
      all.push_back({move, turn.group->normals});
    }
  };
  const bool is_additive = std::ranges::all_of(states_read_by(sde_->graph, sde_->intensity.values),
                                               [&](int row) { return row == n; });
  const int panels =
      sde_->substep ? fixed_panels(step, *sde_->substep) : Paths(*this, step, typical, Random(0)).panels();
  follow_simpson(
      step, std::max(panels, 1),
      [&](double time, double length) {
        is_additive ? add_gaussian(time, length) : add_increments(time, length);
      },
      add_flow);
  return all;
}

}  // namespace filterbench::equations
