#include "system_trial.hpp"

#include <cmath>

#include "filterbench/sampler.hpp"
#include "filterbench/sensor.hpp"

namespace filterbench::host {
namespace {

constexpr int trial_points = 64;

/// Every other point is moved by up to 1, since a zero of the prior or of the log would hide what it
/// multiplies.
void disturb(Block points, Random& random) {
  Buffer shifts(points.rows, points.columns);
  random.uniform(shifts.block());
  for (int i = 0; i < points.rows; ++i) {
    for (int point = 1; point < points.columns; point += 2) points(i, point) += shifts.block()(i, point);
  }
}

/// Inputs from steps all along the log, and 1 where it has none.
Buffer trial_inputs(const RecordedEpisode& log, ColumnRole role, const Description& system, Random& random) {
  const Space space = space_of(role, system);
  Buffer inputs(space.size(), trial_points);
  for (const LogSeries& series : log.series) {
    for (int c = 0; const int place : series.role == role ? series.places_in(space) : std::vector<int>()) {
      const Column& column = series.columns[c++];
      for (int point = 0; point < trial_points; ++point) {
        const double value = column[point * column.size() / trial_points];
        inputs.block()(place, point) = std::isnan(value) ? 1 : value;
      }
    }
  }
  disturb(inputs.block(), random);
  return inputs;
}

/// By more than rounding. A state that is not a number differs from none.
bool states_differ(const Buffer& first, const Buffer& second, const Space& states) {
  Buffer gaps = first;
  const ConstBlock a = first.block();
  states.minus(a, second.block(), gaps.block());
  for (int i = 0; i < a.rows; ++i) {
    for (int point = 0; point < a.columns; ++point) {
      if (std::abs(gaps.block()(i, point)) > 1e-14 * (1 + std::abs(a(i, point)))) return true;
    }
  }
  return false;
}

bool row_differs(const Buffer& first, const Buffer& second, int row) {
  const double *one = first.block().row(row), *other = second.block().row(row);
  return !std::equal(one, one + trial_points, other,
                     [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

bool values_differ(const Buffer& first, const Buffer& second) {
  return std::ranges::any_of(indices(first.block().rows),
                             [&](int row) { return row_differs(first, second, row); });
}

bool noises_differ(const Gaussians& first, const Gaussians& second) {
  return !std::ranges::equal(first, second, [](const Gaussian& a, const Gaussian& b) {
    return a.weight == b.weight && a.mean == b.mean && a.covariance.values == b.covariance.values;
  });
}

/// Adds rows for the entries of a covariance, if there is one.
void append_entries(CovarianceMap part, const Space& space, const Step& step, ConstBlock x, Buffer& all) {
  if (part.map == nullptr) return;
  const int first = all.block().rows, count = count_of(part.entries, space.size());
  part.map->evaluate(step, x, all.shape(first + count, trial_points).row_range(first, count), {});
}

}  // namespace

Space space_of(ColumnRole role, const Description& system) {
  return role == observation_role ? system.channels
         : role == control_role   ? system.controls
         : role == known_role     ? Space(system.known)
                                  : system.states;
}

SystemTrial::SystemTrial(const System& system, const RecordedEpisode& log)
    : system_(system), log_(log), x_(system.description().states.size(), trial_points) {
  Random random(0);
  Sampler().draw_prior(system.description(), random, x_.block());
  disturb(x_.block(), random);
  controls_ = trial_inputs(log, control_role, system.description(), random);
  known_ = trial_inputs(log, known_role, system.description(), random);
}

Step SystemTrial::step_of(double dt) const {
  return {0, log_.times.empty() ? 0 : log_.times[0], dt > 0 ? dt : system_.description().dt,
          controls_.block(), known_.block()};
}

Buffer SystemTrial::next_after(const Step& step) const {
  Buffer next(x_.block().rows, trial_points);
  system_.transition().evaluate(step, x_.block(), next.block(), {});
  return next;
}

Buffer SystemTrial::process_noise(const Step& step) const {
  Buffer entries;
  const Space& states = system_.description().states;
  append_entries(system_.process_covariance(), states, step, x_.block(), entries);
  if (system_.disturbance() != nullptr)
    append_entries(system_.disturbance()->covariance(), states, step, x_.block(), entries);
  return entries;
}

Buffer SystemTrial::observation_noise(const Step& step) const {
  Buffer entries;
  append_entries(system_.observation_covariance(), system_.description().channels, step, x_.block(), entries);
  return entries;
}

Buffer SystemTrial::observed(const Step& step) const {
  Buffer y(system_.description().channels.size(), trial_points);
  Random random(0);
  system_.sensor() != nullptr ? system_.sensor()->draw(step, x_.block(), random, y.block())
                              : system_.observation().evaluate(step, x_.block(), y.block(), {});
  return y;
}

IntervalUse SystemTrial::interval_use(int step) const {
  const Space& states = system_.description().states;
  const double interval = log_.times[step] - log_.times[step - 1];
  Step usual = step_of(log_.usual_interval), other = step_of(interval > 0 ? interval : usual.dt / 2);
  usual.index = other.index = step - 1;
  usual.time = other.time = log_.times[step - 1];
  const Buffer driven = next_after(usual);
  if (noises_differ(system_.process_noise(usual.dt), system_.process_noise(other.dt)) ||
      (system_.sensor() == nullptr &&
       noises_differ(system_.observation_noise(usual.dt), system_.observation_noise(other.dt))) ||
      values_differ(process_noise(usual), process_noise(other)) ||
      values_differ(observation_noise(usual), observation_noise(other)) ||
      states_differ(driven, next_after(other), states))
    return IntervalUse::follows;

  const Buffer no_controls(usual.controls.rows, trial_points), nothing_known(usual.known.rows, trial_points);
  usual.controls = no_controls.block(), usual.known = nothing_known.block();
  if (states_differ(x_, next_after(usual), states)) return IntervalUse::ignores;
  if (states_differ(x_, driven, states)) return IntervalUse::odometry;
  const auto is_still = [](const Gaussian& term) {
    return are_zero(term.mean) && are_zero(term.covariance.values);
  };
  if (!std::ranges::all_of(system_.process_noise(usual.dt), is_still)) return IntervalUse::ignores;
  return system_.process_covariance().map != nullptr || system_.disturbance() != nullptr
             ? IntervalUse::odometry
             : IntervalUse::constant_state;
}

/// A rate has no effect in an interval of next to nothing.
bool SystemTrial::is_increment(int control) const {
  const Space& states = system_.description().states;
  Buffer without = controls_;
  fill(without.block().row_range(control, 1), 0);
  const auto effect_in = [&](double dt) {
    Step step = step_of(dt);
    Buffer effect = next_after(step);
    step.controls = without.block();
    states.minus(effect.block(), next_after(step).block(), effect.block());
    double sum = 0;
    for (int i = 0; i < states.size(); ++i) {
      for (int point = 0; point < trial_points; ++point)
        sum += std::fmax(std::abs(effect.block()(i, point)), 0);
    }
    return sum;
  };
  return effect_in(1e-3 * log_.usual_interval) > 0.99 * effect_in(log_.usual_interval);
}

KnownUse SystemTrial::known_use(int input) const {
  const int channels = system_.description().channels.size();
  KnownUse use{false, std::vector<bool>(channels)};
  const Step usual = step_of(log_.usual_interval);
  for (const double value : {0.0, 1.0, 1e3}) {
    Buffer changed = known_;
    fill(changed.block().row_range(input, 1), value);
    Step other = usual;
    other.known = changed.block();
    use.transition = use.transition || values_differ(next_after(usual), next_after(other)) ||
                     values_differ(process_noise(usual), process_noise(other));
    const Buffer y = observed(usual), other_y = observed(other), noise = observation_noise(usual),
                 other_noise = observation_noise(other);
    for (int c = 0; c < channels; ++c) use.channels[c] = use.channels[c] || row_differs(y, other_y, c);
    if (noise.block().empty()) continue;
    for_each_entry(channels, system_.observation_covariance().entries, [&](int row, int i, int j) {
      if (row_differs(noise, other_noise, row)) use.channels[i] = use.channels[j] = true;
    });
  }
  return use;
}

}  // namespace filterbench::host
