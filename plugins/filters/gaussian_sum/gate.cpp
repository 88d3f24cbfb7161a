#include "gate.hpp"

#include <boost/math/special_functions/gamma.hpp>

#include "filterbench/belief/weights.hpp"

namespace filterbench {
namespace {

/// The innovation's squared length and log density under one component, over the channels that are not gaps.
std::pair<Pack, Pack> surprise_at(auto m, Cursor at, Cursor episode, const Mixture& residuals,
                                  const Observation& y) {
  auto residual = load_rows(at, residuals.means(), m);
  const auto factors = load_rows(at, residuals.factors(), triangle(m));
  const Pack length = mahalanobis(m, factors, residual);
  Pack volume = 0.0;
  for (int c = 0; c < m; ++c)
    volume +=
        select(is_number(episode.load(y.values, y.present[c])), log(factors[lower(c, c)]) + log_two_pi, 0.0);
  return {length, at.load(residuals.log_weights(), 0) - 0.5 * (length + volume)};
}

/// Calls `kernel(m, episode)` for each pack that holds episodes, with the number of channels present.
void sweep_episodes(const Mixture& residuals, int episodes, auto kernel) {
  with_size<2>(residuals.dimension, [&](auto m) {
    sweep(1, episodes, [&](Cursor episode, Cursor /*same*/) { kernel(m, episode); });
  });
}

}  // namespace

Gate::Gate(double probability, int channels)
    : false_alarms_(1 - probability), limits_{infinity}, channels_(channels) {
  for (int m = 1; m <= channels; ++m) limits_.push_back(2 * boost::math::gamma_p_inv(0.5 * m, probability));
}

void Gate::start(int episodes) {
  episodes_ = episodes;
  rejections_ = 0;
  for (Buffer* sums : {&seen_, &rejected_, &sizes_}) fill(sums->shape(channels_, episodes), 0);
}

void Gate::decide(const Mixture& residuals, const Observation& y, Block rejected) const {
  if (!y.outliers.empty()) return copy(y.outliers, rejected);
  const double least_log_weight = std::log(1e-7);
  sweep_episodes(residuals, episodes_, [&](auto m, Cursor episode) {
    Pack count = 0.0, limit = infinity, nearest = infinity;
    for (const int c : y.present) count += select(is_number(episode.load(y.values, c)), 1.0, 0.0);
    for (int some = 1; some <= m; ++some) limit = select(count == some, limits_[some], limit);
    for (Cursor at = episode; at.column < residuals.data.columns; at.column += residuals.width) {
      const Pack length = surprise_at(m, at, episode, residuals, y).first;
      nearest = select(at.load(residuals.log_weights(), 0) > least_log_weight, min(nearest, length), nearest);
    }
    // What is not finite must fail the episode.
    episode.store(rejected, 0, select(nearest > limit && nearest < infinity, 1.0, 0.0));
  });
}

std::pair<Pack, Pack> Gate::outliers(Cursor at, const Innovations& innovations, const Observation& y) const {
  // Before the first rejection: so many observations had only false alarms, and outliers lie this far out.
  constexpr double prior_count = 20, prior_deviations = 10;
  Pack share = 0.0, log_density = 0.0;
  for (int c = 0; c < innovations.values.rows; ++c) {
    const int channel = y.present[c];
    const Mask is_there = is_number(at.load(y.values, channel));
    const Pack seen = at.load(seen_.block(), channel), rejected = at.load(rejected_.block(), channel),
               sizes = at.load(sizes_.block(), channel);
    const Pack excess = max(rejected - false_alarms_ * seen, 0.0) + false_alarms_ * prior_count;
    share = select(is_there, max(share, excess / (seen + prior_count)), share);
    const Pack scale = select(sizes > 0.0, sizes / rejected,
                              prior_deviations * sqrt(at.load(innovations.covariance, lower(c, c))));
    log_density -= select(is_there, log(pi * (scale + square(at.load(innovations.values, c)) / scale)), 0.0);
  }
  return {share, log_density};
}

Observation Gate::apply(const Mixture& residuals, const Innovations& innovations, const Observation& y,
                        Block log_likelihood) {
  const Block screened = screened_.assign(y.values);
  decide(residuals, y, innovations.rejected);
  sweep_episodes(residuals, episodes_, [&](auto m, Cursor episode) {
    Pack own = surprise_at(m, episode, episode, residuals, y).second;
    for (Cursor at{episode.column + residuals.width}; at.column < residuals.data.columns;
         at.column += residuals.width)
      own = log_sum(own, surprise_at(m, at, episode, residuals, y).second);
    const auto [share, of_outliers] = outliers(episode, innovations, y);
    episode.store(log_likelihood, 0, log_sum(own + log(1.0 - share), of_outliers + log(share)));

    const Mask rejects = episode.load(innovations.rejected, 0) > 0.0;
    for (int c = 0; c < residuals.dimension; ++c) {
      const int channel = y.present[c];
      const Mask is_there = is_number(episode.load(y.values, channel));
      episode.add(seen_.block(), channel, select(is_there, 1.0, 0.0));
      episode.add(rejected_.block(), channel, select(is_there && rejects, 1.0, 0.0));
      episode.add(sizes_.block(), channel,
                  select(is_there && rejects, abs(episode.load(innovations.values, c)), 0.0));
      episode.store(screened, channel, select(rejects, not_a_number, episode.load(y.values, channel)));
    }
  });
  rejections_ +=
      sum_columns(episodes_, [&](int column) { return Cursor{column}.load(innovations.rejected, 0); });
  return {screened, y.present, true};
}

}  // namespace filterbench
