#include "ensemble_filter.hpp"

#include "anomalies.hpp"
#include "filters/filters.hpp"
#include "rows.hpp"

namespace filterbench {

std::vector<Parameter> EnsembleFilter::shared_parameters() {
  return {{"members", Type::integer, "100", "Size of the ensemble", between(2, 1e7)},
          {"inflation", Type::number, "1", "Scales the anomalies after each update", positive()}};
}

EnsembleFilter::EnsembleFilter(const Arguments& arguments)
    : ParticleFilter(with_additive_noise(arguments), arguments.integer("members")),
      inflation_(arguments.number("inflation")) {
  const Description& system = system_.description();
  if (system_.observation_noise(system.dt).size() > 1)
    require_dense_size(arguments, system.channels.size(), "channels",
                       "give it a model whose observation noise is not a mixture");
}

double EnsembleFilter::update_cloud(const Reading& reading, const Random& random) {
  const auto& [batch_step, y, e] = reading;
  const Description& system = system_.description();
  const Step step = inputs_.select(batch_step, e);
  const int n = dimension(), m = static_cast<int>(y.present.size());
  means_.resize(m + n);
  const Joint joint{m, means_, anomalies_.shape(m + n, particles_)};
  const Block predicted = predicted_.shape(y.values.rows, particles_), states = joint.states();
  const Block x = clouds_[e].x.block(), weights = clouds_[e].weights.block();

  observation_.h().evaluate(step, x, predicted, {});
  chart_.enter(x, weights);
  const Term& noise = noise_at_mean(step, y.present, {x, weights});
  for (int c = 0; c < m; ++c) {
    const int channel = y.present[c];
    const Period period = system.channels.periods[channel];
    const double mean = take_anomalies({predicted, weights}, channel, period, joint.anomalies, c);
    means_[c] = wrap(mean + noise.mean[c] - y.values(channel, e), period);
  }
  for (int i = 0; i < n; ++i)
    means_[m + i] = take_anomalies({x, weights}, i, system.states.periods[i], states, i);

  Random own = random.of_episode(e);
  double log_likelihood = whiten(joint, noise);
  log_likelihood +=
      m > std::max(few_channels, 2 * particles_) ? analyse_in_member_space(joint, own) : analyse(joint, own);
  for (int i = 0; i < n; ++i) {
    const double mean = means_[m + i];
    sweep(particles_, [&](Cursor at) { at.store(x, i, mean + inflation_ * at.load(states, i)); });
  }
  chart_.leave(x);
  return log_likelihood;
}

const Term& EnsembleFilter::noise_at_mean(const Step& step, std::span<const int> present,
                                          const Points& members) {
  Noise& noise = observation_.linearised_noise();
  if (!noise.depends_on_state()) return noise.terms_at(step, members.x, present).front();
  const Block mean = mean_.shape(dimension(), 1);
  for (int i = 0; i < mean.rows; ++i)
    mean(i, 0) = mean_of(members, i, system_.description().states.periods[i]);
  return noise.terms_at(step, mean, present).front();
}

/// Returns the log of the change of volume.
double EnsembleFilter::whiten(const Joint& joint, const Term& noise) {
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
    joint.means[c] *= factor;
    rows::scale(joint.anomalies, c, factor);
    log_scale += std::log(factor);
  }
  return log_scale;
}

double EnsembleFilter::condition(const Joint& joint, Block gains) {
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
