#include "feedback_filter.hpp"

#include "filters/ensemble/anomalies.hpp"

namespace filterbench::feedback {

namespace {

/// The variance of what is not affine in h that one stage may add to the noise, as a share of that.
constexpr double tolerated_curvature = 0.05;
constexpr int particles_per_moment = 5;

}  // namespace

void FeedbackFilter::start(int episodes, Random random) {
  ParticleFilter::start(episodes, random);
  work_ = {};
  implausible_.assign(episodes, 0);
}

std::vector<EventCount> FeedbackFilter::tallies() const {
  return {{"solves", work_.solves},
          {"substeps", work_.substeps},
          {"unfinished", work_.unfinished},
          {"recoveries", work_.recoveries}};
}

double FeedbackFilter::update_cloud(const Reading& reading, const Random& random) {
  Random own = random.of_episode(reading.episode);
  is_unfinished_ = false;
  const double log_likelihood = steer(reading, own);
  work_.unfinished += is_unfinished_ ? 1 : 0;
  // Too few to weigh, the particles misjudge the likelihood of every stage.
  clouds_[reading.episode].likelihood_samples =
      is_unfinished_ || !(observation_.is_additive() || can_weigh()) ? 1 : infinity;
  return log_likelihood;
}

ConstBlock FeedbackFilter::log_likelihoods(const Reading& reading, ConstBlock x) {
  const Block out = log_likelihoods_.shape(1, x.columns);
  fill(out, 0);
  observation_.add_log_density(reading.step, reading.y, reading.episode, chart_.states_at(x), out);
  return out;
}

Block FeedbackFilter::residuals(const Reading& reading, ConstBlock x) {
  const Observation& y = reading.y;
  const Block predicted = predicted_.shape(y.values.rows, x.columns);
  const Step step = inputs_.select(reading.step, reading.episode);
  const ConstBlock states = chart_.states_at(x);
  observation_.h().evaluate(step, states, predicted, {});
  const Term& noise = observation_.linearised_noise().terms_at(step, states, y.present).front();
  const Size<dynamic> m{static_cast<int>(y.present.size())};
  const Block out = residuals_.shape(m, x.columns);
  auto gap = small<Pack>(m);
  sweep(x.columns, [&](Cursor at) {
    for (int c = 0; c < m; ++c) {
      const int channel = y.present[c];
      gap[c] = wrap(at.load(predicted, channel) + (noise.mean[c] - y.values(channel, reading.episode)),
                    system_.description().channels.periods[channel]);
    }
    decorrelate(m, at, noise, gap);
    for (int c = 0; c < m; ++c) at.store(out, c, gap[c] * (1 / std::sqrt(noise.pivots[c])));
  });
  return out;
}

FeedbackFilter::Stage FeedbackFilter::next_stage(ConstBlock log_likelihoods, double most, double share) {
  const int count = log_likelihoods.columns;
  const auto at_power = [&](double power) {
    const Block logs = log_weights_.shape(1, count), weights = weights_.shape(1, count);
    sweep(count, [&](Cursor at) { at.store(logs, 0, power * at.load(log_likelihoods, 0)); });
    const double log_total = normalise(logs, weights);
    return Stage{power, log_total - std::log(count), effective_count(weights), weights};
  };
  // Particles without any likelihood lose their weight at the least power.
  const double possible = sum_columns(
      count, [&](int c) { return select(Cursor{c}.load(log_likelihoods, 0) > -infinity, Pack(1.0), 0.0); });
  Stage stage = at_power(most);
  // The log of the effective share falls as the power's square at first, and later as its logarithm.
  for (int trial = 0; trial < 100 && stage.effective < share * possible; ++trial) {
    const double excess = std::log(stage.effective / possible) / std::log(share);
    stage = at_power(stage.power * (stage.effective < 1.5 ? 0.05 : 0.9 / excess));
  }
  return stage;
}

ConstBlock FeedbackFilter::equal_weights(int count) {
  if (equal_weights_.block().columns != count) fill(equal_weights_.shape(1, count), 1.0 / count);
  return equal_weights_.block();
}

/// While h is affine the flow has a closed form, the square-root Kalman update. So a stage is as long as h's
/// curvature allows, though it cuts h's variance to a third at least. The stages end when they no longer
/// bring the cloud to where h is straighter.
double FeedbackFilter::follow_constant_gain(const Reading& reading, Block x, double power, Random* random) {
  double log_likelihood = 0;
  for (double earlier = infinity; power > 0;) {
    const auto [curved, whole] = curvature(reading, x);
    const double length =
        curved < 0.5 * earlier ? std::min(power, std::max(tolerated_curvature / curved, 2 / whole)) : power;
    log_likelihood += kalman_.apply(reading, x, {.power = length}, [&](const EnsembleUpdate::Joint& joint) {
      double information = 0;
      for (int c = 0; c < joint.channels; ++c) information += rows::dot(joint.anomalies, c, c) / x.columns;
      const double log_density = EnsembleUpdate::condition(joint, {});
      if (random != nullptr) mix(joint.states(), std::min(pi / 3, 0.5 * std::sqrt(information)), *random);
      return log_density;
    });
    ++work_.solves, ++work_.substeps;
    power -= length;
    earlier = curved;
  }
  return log_likelihood;
}

/// A deterministic update lets one outlier carry ever more of the covariance (Lawson and Hansen 2004). This
/// turns random triples of particles about the diagonal, which keeps the mean and the covariance.
void FeedbackFilter::mix(Block anomalies, double angle, Random& random) {
  const int count = anomalies.columns;
  const Block picks = picks_.shape(1, count);
  random.uniform(picks);
  std::vector<int> order = indices(count);
  for (int i = 1; i < count; ++i) std::swap(order[i], order[static_cast<int>(picks(0, i) * (i + 1))]);
  const double shared = (1 - std::cos(angle)) / 3, twist = std::sin(angle) / std::numbers::sqrt3;
  for (int i = 0; i < anomalies.rows; ++i) {
    double* row = anomalies.row(i);
    for (int k = 0; k + 2 < count; k += 3) {
      const double a = row[order[k]], b = row[order[k + 1]], c = row[order[k + 2]];
      const double common = shared * (a + b + c), kept = 1 - 3 * shared;
      row[order[k]] = kept * a + common + twist * (b - c);
      row[order[k + 1]] = kept * b + common + twist * (c - a);
      row[order[k + 2]] = kept * c + common + twist * (a - b);
    }
  }
}

/// From second differences along the chords between particles. For a parabola their mean square is 3/2 of
/// the variance sought.
FeedbackFilter::Curvature FeedbackFilter::curvature(const Reading& reading, ConstBlock x) {
  const int chords = std::min(2 * max_lanes, x.columns - 1), stride = (x.columns - 1) / chords;
  const int width = padded(chords);
  const Block probes = probes_.shape(x.rows, 3 * width);
  for (int i = 0; i < x.rows; ++i) {
    const Period period = periods()[i];
    for (int c = 0; c < width; ++c) {
      const double from = x(i, c % chords * stride), to = x(i, (c % chords + 1) * stride);
      probes(i, c) = from;
      probes(i, width + c) = from + 0.5 * wrap(to - from, period);
      probes(i, 2 * width + c) = to;
    }
  }
  const ConstBlock gaps = residuals(reading, probes);
  const auto mean_square = [&](double middle, double end) {
    double total = 0;
    for (int channel = 0; channel < gaps.rows; ++channel) {
      total += sum_columns(chords, [&](int c) {
        const auto at = [&](int third) { return Cursor{third * width + c}.load(gaps, channel); };
        return square(at(0) + middle * at(1) + end * at(2));
      });
    }
    return total / (chords * gaps.rows);
  };
  return {mean_square(-2, 1) / 1.5, mean_square(0, -1) / 2};
}

void FeedbackFilter::recover_if_lost(const Reading& reading, Block x) {
  if (!may_get_lost_ || !has_gaussian_noise()) return;
  const Block gaps = residuals(reading, x);
  double misfit = 0, spread = 0;
  for (int c = 0; c < gaps.rows; ++c) {
    misfit += square(rows::centre(gaps, c));
    spread += rows::dot(gaps, c, c) / x.columns;
  }
  // The misfit's deviation is largest if all of the spread lies in one direction.
  const double excess = misfit - (gaps.rows + spread),
               deviation = std::sqrt(2 * (gaps.rows + spread * (2 + spread)));
  int& implausible = implausible_[reading.episode];
  implausible = excess > 5 * deviation ? implausible + 1 : 0;
  if (implausible < 3) return;
  ++work_.recoveries;
  const double widening = std::min(10.0, std::sqrt(1 + excess / spread));
  // Each state gains a multiple of its regression on the channels, which are first made uncorrelated.
  const Block joint = probes_.shape(gaps.rows + x.rows, x.columns),
              states = joint.row_range(gaps.rows, x.rows);
  copy(gaps, joint.row_range(0, gaps.rows));
  for (int i = 0; i < x.rows; ++i) take_anomalies({x, equal_weights(x.columns)}, i, periods()[i], states, i);
  for (int c = 0; c < gaps.rows; ++c) {
    const double variance = rows::dot(joint, c, c);
    if (!(variance > 1e-9 * spread * x.columns)) continue;
    rows::reflect_later_rows(joint, c, joint.row_range(c, 1), 1 / variance, [&](int row, double overlap) {
      if (row >= gaps.rows)
        rows::add_multiple((widening - 1) * overlap / variance, joint, c, x, row - gaps.rows);
    });
  }
}

/// By a second difference across draws from the prior.
bool FeedbackFilter::has_curved_transition() const {
  const Description& system = system_.description();
  Buffer points(dimension(), 3), images(dimension(), 3), controls(system.controls.size(), 1),
      known(static_cast<int>(system.known.size()), 1);
  const Block x = points.block(), f = images.block();
  Random random(0);
  Sampler().draw_prior(system, random, x);
  fill(controls.block(), 0.5);
  fill(known.block(), 0.5);
  for (int i = 0; i < x.rows; ++i) x(i, 1) = 0.5 * (x(i, 0) + x(i, 2));
  system_.transition().evaluate({1, system.dt, system.dt, controls.block(), known.block()}, x, f, {});
  return std::ranges::any_of(indices(x.rows), [&](int i) {
    return abs(wrap(f(i, 0) - 2 * f(i, 1) + f(i, 2), periods()[i])) > 1e-9 * (abs(f(i, 0)) + abs(f(i, 2)));
  });
}

bool FeedbackFilter::has_gaussian_noise() {
  return observation_.is_additive() && !observation_.linearised_noise().depends_on_state() &&
         system_.observation_noise(system_.description().dt).size() == 1;
}

bool FeedbackFilter::can_weigh() const {
  return particles_ >= particles_per_moment * (dimension() + triangle(dimension()));
}

}  // namespace filterbench::feedback
