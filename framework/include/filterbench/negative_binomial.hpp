// Counts that vary more than Poisson's.
#pragma once

#include "filterbench/sensor.hpp"

namespace filterbench {

/// A count of mean m has the variance m + m^2 / size.
class NegativeBinomialSensor final : public CountSensor {
 public:
  /// With a size for each channel.
  NegativeBinomialSensor(const System& system, std::vector<double> sizes)
      : CountSensor(system), sizes_(std::move(sizes)) {}

  /// A Poisson count whose mean has a gamma distribution.
  void draw(const Step& step, ConstBlock x, Random& random, Block y) const override {
    const ConstBlock means = means_at(step, x);
    random.uniform(y);
    for (int c = 0; c < y.rows; ++c) {
      const ConstBlock gamma = draw_gamma(sizes_[c], x.columns, random);
      for (int e = 0; e < x.columns; ++e)
        y(c, e) = PoissonSensor::quantile(means(c, e) * gamma(0, e) / sizes_[c], y(c, e));
    }
  }

  void add_log_density(const Step& step, const Observation& y, int episode, ConstBlock x,
                       Block log_weights) const override {
    const ConstBlock means = means_at(step, x);
    for (const int c : y.present) {
      const double count = count_in(step, y, c, episode), size = sizes_[c];
      const double log_ways = log_gamma(count + size) - log_gamma(size) - log_gamma(count + 1);
      sweep(x.columns, [&](Cursor at) {
        const Pack odds = max(at.load(means, c), 0.0) * (1 / size);
        at.add(log_weights, 0,
               log_ways + (count == 0 ? 0.0 : count * log(odds)) - (count + size) * log(1.0 + odds));
      });
    }
  }

 private:
  [[nodiscard]] Pack variance(int channel, Pack mean) const override {
    return mean + square(mean) * (1 / sizes_[channel]);
  }

  /// By Marsaglia and Tsang (2000), for shape + 1, and then scaled down to `shape`.
  static ConstBlock draw_gamma(double shape, int columns, Random& random) {
    thread_local Buffer storage;
    const Block all = storage.shape(4, columns), result = all.row_range(0, 1);
    fill(result, 0);
    const double d = shape + 2.0 / 3, c = 1 / std::sqrt(9 * d);
    Random own = random.split();
    for (bool unfinished = true; std::exchange(unfinished, false);) {
      own.normal(all.row_range(1, 1));
      own.uniform(all.row_range(2, 2));
      sweep(columns, [&](Cursor at) {
        const Pack z = at.load(all, 1), root = 1.0 + c * z, v = root * square(root);
        const Mask is_open = at.load(result, 0) == 0.0;
        const Mask fits = v > 0.0 && log(at.load(all, 2)) < 0.5 * square(z) + d * (1.0 - v + log(v));
        const Pack gamma = max(d * v * exp(log(at.load(all, 3)) * (1 / shape)), 1e-300);
        at.store(result, 0, select(is_open && fits, gamma, at.load(result, 0)));
        unfinished |= any(is_open && !fits);
      });
    }
    return result;
  }

  std::vector<double> sizes_;
};

}  // namespace filterbench
