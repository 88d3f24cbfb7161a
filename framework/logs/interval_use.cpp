#include "interval_use.hpp"

#include <cmath>

#include "filterbench/sampler.hpp"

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

/// Inputs from rows all along the log, but the last, which may be empty. Zero if the log has none.
Buffer trial_inputs(const std::vector<Recording::Column>& columns, int count, Random& random) {
  Buffer inputs(count, trial_points);
  for (int i = 0; i < std::ssize(columns); ++i) {
    for (int point = 0; point < trial_points; ++point)
      inputs.block()(i, point) = columns[i][point * (columns[i].size() - 1) / trial_points];
  }
  if (!columns.empty()) disturb(inputs.block(), random);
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

/// The values of the parts of a system's noises that vary, at each point.
std::vector<double> varying_noises(const System& system, const Step& step, ConstBlock x) {
  std::vector<double> all;
  const auto add = [&](CovarianceMap part, const Space& space) {
    if (part.map == nullptr) return;
    Buffer values(count_of(part.entries, space.size()), x.columns);
    part.map->evaluate(step, x, values.block(), {});
    for (int row = 0; row < values.block().rows; ++row)
      std::copy_if(values.block().row(row), values.block().row(row) + x.columns, std::back_inserter(all),
                   [](double value) { return !std::isnan(value); });
  };
  add(system.process_covariance(), system.description().states);
  add(system.observation_covariance(), system.description().channels);
  if (system.disturbance() != nullptr) add(system.disturbance()->covariance(), system.description().states);
  return all;
}

bool noises_differ(const Gaussians& first, const Gaussians& second) {
  return !std::ranges::equal(first, second, [](const Gaussian& a, const Gaussian& b) {
    return a.weight == b.weight && a.mean == b.mean && a.covariance.values == b.covariance.values;
  });
}

IntervalUse try_intervals(const System& system, const Recording& log, int row) {
  const Description& described = system.description();
  const double usual = log.usual_interval, interval = log.times[row] - log.times[row - 1];
  const double other = interval > 0 ? interval : usual / 2;
  if (noises_differ(system.process_noise(usual), system.process_noise(other)) ||
      (system.sensor() == nullptr &&
       noises_differ(system.observation_noise(usual), system.observation_noise(other))))
    return IntervalUse::follows;

  Random random(0);
  Buffer x(described.states.size(), trial_points);
  Sampler().draw_prior(described, random, x.block());
  disturb(x.block(), random);
  Buffer controls = trial_inputs(log.controls, described.controls.size(), random);
  Buffer known = trial_inputs(log.known, static_cast<int>(described.known.size()), random);
  const auto step_of = [&](double dt) {
    return Step{row - 1, log.times[row - 1], dt, controls.block(), known.block()};
  };
  const auto next_after = [&](double dt) {
    Buffer next(described.states.size(), trial_points);
    system.transition().evaluate(step_of(dt), x.block(), next.block(), {});
    return next;
  };
  if (varying_noises(system, step_of(usual), x.block()) != varying_noises(system, step_of(other), x.block()))
    return IntervalUse::follows;
  const Buffer driven = next_after(usual);
  if (states_differ(driven, next_after(other), described.states)) return IntervalUse::follows;

  fill(controls.block(), 0);
  fill(known.block(), 0);
  if (states_differ(x, next_after(usual), described.states)) return IntervalUse::ignores;
  if (states_differ(x, driven, described.states)) return IntervalUse::odometry;
  const auto is_still = [](const Gaussian& term) {
    return are_zero(term.mean) && are_zero(term.covariance.values);
  };
  if (!std::ranges::all_of(system.process_noise(usual), is_still)) return IntervalUse::ignores;
  return system.process_covariance().map != nullptr || system.disturbance() != nullptr
             ? IntervalUse::odometry
             : IntervalUse::constant_state;
}

}  // namespace

IntervalUse interval_use(const System& system, const Recording& log, int row) {
  try {
    return try_intervals(system, log, row);
  } catch (const std::exception&) {
    return IntervalUse::follows;  // if the run meets the same error, its cells report it
  }
}

}  // namespace filterbench::host
