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
  /// In a gap it is 0, with `Noise::gap_variance`. `moments(at, term, predicted)` sets `predicted` to the
  /// mean of h on those channels, and returns the factors of its covariance plus the term's. It lasts until
  /// the next call.
  Mixture residuals(const Step& step, const Observation& y, const Mixture& belief, auto moments) {
    const Size<dynamic> m{static_cast<int>(y.present.size())};
    const int components = belief.components();
    const auto terms = observation_.linearised_noise().varying_terms(step, belief.means(), y.present,
                                                                     y.has_gaps ? y.values : ConstBlock());
    const Mixture all = Mixture::in(residuals_, m, components * static_cast<int>(terms.size()), belief.width);
    for (int t = 0; t < std::ssize(terms); ++t) {
      const Mixture part = all.range(t * components, components);
      sweep(components, belief.width, [&](Cursor at, Cursor episode) {
        auto predicted = small<Pack>(m);
        store_rows(at, part.factors(), triangle(m), moments(at, terms[t], predicted));
        for (int c = 0; c < m; ++c) {
          const Pack value = episode.load(y.values, y.present[c]),
                     residual =
                         wrap(value - predicted[c] - terms[t].mean[c], channels_.periods[y.present[c]]);
          at.store(part.means(), c, select(is_number(value), residual, 0.0));
        }
        at.store(part.log_weights(), 0, at.load(belief.log_weights(), 0) + terms[t].log_weight);
      });
    }
    return all;
  }

  /// `residuals` with H P H' for the covariance of h.
  Mixture linearised(const Step& step, const Observation& y, const Mixture& belief) {
    const Size<dynamic> n{belief.dimension}, m{static_cast<int>(y.present.size())};
    const Block value = values_.shape(channels_.size(), belief.data.columns),
                jacobian = jacobians_.shape(channels_.size() * n, belief.data.columns);
    observation_.h().evaluate(step, belief.means(), value, jacobian);
    return residuals(step, y, belief, [&](Cursor at, const VaryingTerm& noise, auto& predicted) {
      auto slopes = small<Pack>(product(m, n)), spread = small<Pack>(triangle(m));  // H L, and the result
      for (int c = 0; c < m; ++c) {
        predicted[c] = at.load(value, y.present[c]);
        for (int i = 0; i < n; ++i) {
          const Pack slope = slopes[n * c + i] = at.load(jacobian, n * y.present[c] + i);
          for (int j = 0; j < i; ++j) slopes[n * c + j] += slope * at.load(belief.factors(), lower(i, j));
        }
      }
      for_each_entry(m, Entries::all, [&](int row, int c, int d) {
        Pack total = entry_of_noise(at, noise, c, d);
        for (int i = 0; i < n; ++i)
          total += slopes[n * c + i] * at.load(belief.factors(), lower(i, i)) * slopes[n * d + i];
        spread[row] = total;
      });
      factorise(m, spread);
      return spread;
    });
  }

  /// The mean and covariance of `residuals`, with none rejected.
  void summarise(const Mixture& residuals, const Observation& y, const Innovations& out) {
    lines_.resize(residuals.dimension);
    means(residuals, lines_, out.values);
    covariances(residuals, lines_, out.values, Entries::all, out.covariance);
    fill(out.rejected, 0);
    sweep(y.has_gaps ? residuals.width : 0, [&](Cursor at) {
      for (int c = 0; c < out.values.rows; ++c)
        at.store(out.values, c,
                 select(is_number(at.load(y.values, y.present[c])), at.load(out.values, c), not_a_number));
    });
  }

 private:
  static Pack entry_of_noise(Cursor at, const VaryingTerm& noise, int i, int j) {
    if (noise.is_diagonal()) return i == j ? noise.pivot(at, i) : 0.0;
    return covariance_entry(at, noise.factors, i, j);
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
