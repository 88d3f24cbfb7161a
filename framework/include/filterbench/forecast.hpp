// What a belief says of the coming observation, where that is h(x) plus noise. One instance per thread.
//
//   void innovations(const Step& step, const Observation& y, const Innovations& out) override {
//     forecast_.innovations(step, y, belief(), out);
//   }
#pragma once

#include "filterbench/belief/moments.hpp"
#include "filterbench/observation_model.hpp"

namespace filterbench {

class Forecast {
 public:
  explicit Forecast(const System& system, Noise::Shape shape = Noise::collapsed)
      : channels_(system.description().channels), observation_(system, shape) {}

  /// Whether the system has innovations.
  [[nodiscard]] bool is_possible() const { return observation_.is_additive(); }

  /// A mixture's h is linearised at each mean. Particles and grids give their weighted moments.
  void innovations(const Step& step, const Observation& y, const Belief& belief, const Innovations& out) {
    if (belief.form == Form::mixture) return summarise(linearised(step, y, belief.mixture), y, out);
    fill(out.rejected, 0);
    for (int e = 0; e < belief.episodes; ++e) of_points(inputs_.select(step, e), y, belief.points[e], e, out);
  }

  /// The innovation under each component and each term of the noise, as a mixture over the channels present.
  /// In a gap it is 0, with `Noise::gap_variance`. `moments(m, at, term, predicted)` sets `predicted` to the
  /// mean of h on those m channels, and returns the factors of its covariance plus the term's. `Largest` is
  /// as in `with_size`. The result lasts until the next call.
  template <int Largest = 0>
  Mixture residuals(const Step& step, const Observation& y, const Mixture& belief, auto moments) {
    const auto channels = static_cast<int>(y.present.size());
    const int components = belief.components();
    const auto under = [&](auto terms) {
      const Mixture all =
          Mixture::in(residuals_, channels, components * static_cast<int>(terms.size()), belief.width);
      for (int t = 0; t < std::ssize(terms); ++t) {
        with_size<Largest>(channels, [&](auto m) {
          residuals_under(m, terms[t], y, belief, moments, all.range(t * components, components));
        });
      }
      return all;
    };
    Noise& noise = observation_.linearised_noise();
    if (!noise.varies() && !y.has_gaps) return under(noise.terms(step.dt, y.present));
    return under(noise.varying_terms(step, belief.means(), y.present, y.has_gaps ? y.values : ConstBlock()));
  }

  /// `residuals` with H P H' for the covariance of h.
  Mixture linearised(const Step& step, const Observation& y, const Mixture& belief) {
    const Block value = values_.shape(channels_.size(), belief.data.columns),
                jacobian = jacobians_.shape(channels_.size() * belief.dimension, belief.data.columns);
    observation_.h().evaluate(step, belief.means(), value, jacobian);
    return linearised(step, y, belief, value, jacobian);
  }

  /// The same, given h and its Jacobian at each mean.
  Mixture linearised(const Step& step, const Observation& y, const Mixture& belief, ConstBlock value,
                     ConstBlock jacobian) {
    const int n = belief.dimension;
    return residuals<2>(step, y, belief, [&](auto m, Cursor at, const auto& noise, auto& predicted) {
      auto spread = small<Pack>(triangle(m));
      auto slopes = small<Pack>(m);  // a column of H L
      repeat(m, [&](int c) {
        predicted[c] = at.load(value, y.present[c]);
        repeat(m, 0, c + 1, [&](int d) { spread[lower(c, d)] = entry_of_noise(at, noise, c, d); });
      });
      for (int j = 0; j < n; ++j) {
        repeat(m, [&](int c) {
          slopes[c] = at.load(jacobian, n * y.present[c] + j);
          for (int i = j + 1; i < n; ++i)
            slopes[c] += at.load(jacobian, n * y.present[c] + i) * at.load(belief.factors(), lower(i, j));
          const Pack scaled = slopes[c] * at.load(belief.factors(), lower(j, j));
          repeat(m, 0, c + 1, [&](int d) { spread[lower(c, d)] += scaled * slopes[d]; });
        });
      }
      factorise(m, spread);
      return spread;
    });
  }

  /// The mean and covariance of `residuals`, with none rejected.
  void summarise(const Mixture& residuals, const Observation& y, const Innovations& out) {
    const bool is_single = residuals.data.columns == residuals.width;
    if (!is_single) {
      lines_.resize(residuals.dimension);
      means(residuals, lines_, out.values);
      covariances(residuals, lines_, out.values, Entries::all, out.covariance);
    }
    const ConstBlock mean = is_single ? residuals.means() : out.values;
    sweep(residuals.width, [&](Cursor at) {
      for (int c = 0; c < residuals.dimension; ++c) {
        at.store(out.values, c,
                 select(is_number(at.load(y.values, y.present[c])), at.load(mean, c), not_a_number));
        for (int d = 0; is_single && d <= c; ++d)
          at.store(out.covariance, lower(c, d), covariance_entry(at, residuals.factors(), c, d));
      }
      at.store(out.rejected, 0, 0.0);
    });
  }

 private:
  static Pack entry_of_noise(Cursor at, const VaryingTerm& noise, int i, int j) {
    if (noise.is_diagonal()) return i == j ? noise.pivot(at, i) : 0.0;
    return covariance_entry(at, noise.factors, i, j);
  }

  static Pack entry_of_noise(Cursor /*at*/, const Term& noise, int i, int j) {
    if (noise.is_diagonal()) return i == j ? noise.pivots[i] : 0.0;
    return entry_of(Size<dynamic>{}, [&](int k) { return noise.ratios[k]; }, i, j);
  }

  void residuals_under(auto m, const auto& term, const Observation& y, const Mixture& belief, auto moments,
                       const Mixture& out) const {
    sweep(belief.components(), belief.width, [&](Cursor at, Cursor episode) {
      auto predicted = small<Pack>(m);
      store_rows(at, out.factors(), triangle(m), moments(m, at, term, predicted));
      repeat(m, [&](int c) {
        const Pack value = episode.load(y.values, y.present[c]),
                   residual = wrap(value - predicted[c] - term.mean[c], channels_.periods[y.present[c]]);
        at.store(out.means(), c, select(is_number(value), residual, 0.0));
      });
      at.store(out.log_weights(), 0, at.load(belief.log_weights(), 0) + term.log_weight);
    });
  }

  void of_points(const Step& step, const Observation& y, const Points& points, int e,
                 const Innovations& out) {
    const int m = out.values.rows, count = points.x.columns;
    const Block value = values_.shape(channels_.size(), count);
    observation_.h().evaluate(step, points.x, value, {});
    const VaryingTerm& noise = observation_.linearised_noise().varying_terms(step, points.x, y.present)[0];
    const Points images{value, points.weights};
    predicted_.resize(channels_.size());
    for (int c = 0; c < m; ++c) {
      const int channel = y.present[c];
      const Period period = channels_.periods[channel];
      predicted_[channel] = mean_of(images, channel, period);
      out.values(c, e) = wrap(y.values(channel, e) - predicted_[channel] - noise.mean[c], period);
    }
    const double unbiased = points.is_ensemble ? count / (count - 1.0) : 1;
    for_each_entry(m, Entries::all, [&](int row, int c, int d) {
      const auto of_noise = [&](int column) {
        return Cursor{column}.load(points.weights, 0) * entry_of_noise(Cursor{column}, noise, c, d);
      };
      out.covariance(row, e) = sum_columns(count, of_noise) +
                               unbiased * covariance_of(
                                              images, y.present[c], y.present[d],
                                              [&](int k) { return predicted_[k]; }, channels_.periods);
    });
  }

  const Space& channels_;
  ObservationModel observation_;
  EpisodeInputs inputs_;
  std::vector<Period> lines_;
  std::vector<double> predicted_;
  Buffer values_, jacobians_, residuals_;
};

}  // namespace filterbench
