#include "ensemble_update.hpp"

#include "anomalies.hpp"
#include "rows.hpp"

namespace filterbench {

double EnsembleUpdate::apply(const Reading& reading, Block x, const Options& options,
                             const Analysis& analyse) {
  const auto& [batch_step, y, e] = reading;
  const Step step = inputs_.select(batch_step, e);
  const int n = x.rows, m = static_cast<int>(y.present.size()), members = x.columns;
  means_.resize(m + n);
  const Joint joint{m, means_, anomalies_.shape(m + n, members)};
  const Block predicted = predicted_.shape(y.values.rows, members), states = joint.states();
  const Block weights = weights_.shape(1, members);
  fill(weights, 1.0 / members);

  observation_.h().evaluate(step, chart_.states_at(x), predicted, {});
  const Term& noise = noise_at_mean(step, y.present, {x, weights});
  for (int c = 0; c < m; ++c) {
    const int channel = y.present[c];
    const Period period = system_.channels.periods[channel];
    const double mean = take_anomalies({predicted, weights}, channel, period, joint.anomalies, c);
    means_[c] = wrap(mean + noise.mean[c] - y.values(channel, e), period);
  }
  for (int i = 0; i < n; ++i)
    means_[m + i] = take_anomalies({x, weights}, i, system_.states.periods[i], states, i);

  double log_likelihood = whiten(joint, noise, options.power);
  log_likelihood +=
      m > std::max(few_channels, 2 * members) ? analyse_in_member_space(joint, analyse) : analyse(joint);
  for (int i = 0; i < n; ++i) {
    const double mean = means_[m + i], inflation = options.inflation;
    sweep(members, [&](Cursor at) { at.store(x, i, mean + inflation * at.load(states, i)); });
  }
  return log_likelihood;
}

const Term& EnsembleUpdate::noise_at_mean(const Step& step, std::span<const int> present,
                                          const Points& members) {
  Noise& noise = observation_.linearised_noise();
  if (!noise.depends_on_state()) return noise.terms_at(step, members.x, present).front();
  const Block mean = mean_.shape(members.x.rows, 1);
  for (int i = 0; i < mean.rows; ++i) mean(i, 0) = mean_of(members, i, system_.states.periods[i]);
  return noise.terms_at(step, mean, present).front();
}

/// Returns the log of the ratio of the likelihood, to this power, to the density of the whitened channels.
double EnsembleUpdate::whiten(const Joint& joint, const Term& noise, double power) {
  for (int c = 0; c < joint.channels && !noise.is_diagonal(); ++c) {
    for (int earlier = 0; earlier < c; ++earlier) {
      const double correlation = noise.ratio(c, earlier);
      if (correlation == 0) continue;
      joint.means[c] -= correlation * joint.means[earlier];
      rows::add_multiple(-correlation, joint.anomalies, earlier, joint.anomalies, c);
    }
  }
  double log_scale = 0;
  for (int c = 0; c < joint.channels; ++c) {
    const double factor = 1 / std::sqrt(noise.pivots[c]);
    joint.means[c] *= factor * std::sqrt(power);
    rows::scale(joint.anomalies, c, factor * std::sqrt(power));
    log_scale += power * std::log(factor) + 0.5 * (1 - power) * log_two_pi;
  }
  return log_scale;
}

double EnsembleUpdate::condition(const Joint& joint, Block gains) {
  const Block z = joint.anomalies;
  const double per_member = 1.0 / (z.columns - 1);
  double log_density = 0;
  for (int c = 0; c < joint.channels; ++c) {
    const double variance = 1 + per_member * rows::dot(z, c, c), residual = -joint.means[c];
    const double to_gain = per_member / variance, damping = 1 / (1 + 1 / std::sqrt(variance));
    log_density -= 0.5 * (square(residual) / variance + std::log(variance) + log_two_pi);
    rows::reflect_later_rows(z, c, z.row_range(c, 1), damping * to_gain, [&](int i, double overlap) {
      joint.means[i] += to_gain * overlap * residual;
      if (!gains.empty()) gains(i, c) = to_gain * overlap;
    });
  }
  return log_density;
}

}  // namespace filterbench
