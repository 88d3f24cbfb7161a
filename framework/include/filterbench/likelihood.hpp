// The likelihood of one episode's observation at each of its particles or grid nodes.
#pragma once

#include "filterbench/belief/weights.hpp"
#include "filterbench/filter.hpp"
#include "filterbench/noise.hpp"
#include "filterbench/sensor.hpp"

namespace filterbench {

class Likelihood {
 public:
  explicit Likelihood(const System& system) : system_(system), noises_(system) {}

  /// Adds log p(y | x) to `log_weights` for every column of `x`.
  void add(const Step& step, const Observation& y, int episode, ConstBlock x, Block log_weights) {
    if (const Sensor* sensor = system_.sensor())
      return sensor->add_log_density(inputs_.select(step, episode), y, episode, x, log_weights);
    const Block predicted = predicted_.shape(y.values.rows, x.columns);
    system_.observation().evaluate(inputs_.select(step, episode), x, predicted, {});
    const auto terms = noises_.observation(step.dt, y.present);
    const auto& periods = system_.description().channels.periods;
    const Block total = total_.shape(1, x.columns);

    for (const Term& term : terms) {
      with_size<2>(static_cast<int>(y.present.size()), [&](auto m) {
        auto centre = small<double>(m), precision = small<double>(m);
        for (int i = 0; i < m; ++i) {
          centre[i] = y.values(y.present[i], episode) - term.mean[i];
          precision[i] = 1 / term.factors[lower(i, i)];
        }
        const double constant = term.log_weight - 0.5 * log_volume(m, term.factors);
        auto residual = small<Pack>(m);
        sweep(x.columns, [&](Cursor at) {
          for (int i = 0; i < m; ++i)
            residual[i] = wrap(centre[i] - at.load(predicted, y.present[i]), periods[y.present[i]]);
          decorrelate(m, term.factors, residual);
          Pack value = constant;
          for (int i = 0; i < m; ++i) value -= 0.5 * precision[i] * square(residual[i]);
          if (&term != &terms.front()) value = log_sum(value, at.load(total, 0));
          &term == &terms.back() ? at.add(log_weights, 0, value) : at.store(total, 0, value);
        });
      });
    }
  }

 private:
  const System& system_;
  Noises noises_;
  EpisodeInputs inputs_;
  Buffer predicted_, total_;
};

}  // namespace filterbench
