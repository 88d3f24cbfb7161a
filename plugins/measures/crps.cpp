#include <algorithm>

#include "chosen_states.hpp"
#include "filterbench/belief/marginal.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

/// E|X| for X ~ N(mean, variance).
Pack folded_mean(Pack mean, Pack variance) {
  const Pack width = sqrt(2.0 * variance), z = mean / width;
  const Pack spread =
      mean * Pack(xsimd::erf(z.low), xsimd::erf(z.high)) + width * std::numbers::inv_sqrtpi * exp(-square(z));
  return select(abs(z) < 7.0, spread, abs(mean));
}

/// The same the short way round a circle: by its three nearest kinks if narrow, and else by Fourier's series.
Pack folded_mean(Pack mean, Pack variance, Period period) {
  if (period == 0) return folded_mean(mean, variance);
  const double half = period / 2, rate = pi / half;
  mean = wrap(mean, period);
  const Pack narrow = folded_mean(mean, variance) - folded_mean(mean - half, variance) -
                      folded_mean(mean + half, variance) + period.length;
  const Mask is_narrow = variance < square(half / 6);
  Pack wide = half / 2;
  for (int k = 1; k <= 11 && !all(is_narrow); k += 2)
    wide -= 4 * half / square(pi * k) * cos(k * rate * mean) * exp(-0.5 * square(k * rate) * variance);
  return select(is_narrow, narrow, wide);
}

/// E|X - truth| - E|X - X'| / 2 for independent draws X and X' of one state.
class Crps : public Measure {
 public:
  static Declaration declare() {
    return {"crps",
            "Continuous ranked probability score of each state's marginal, averaged over the states",
            "Gneiting and Raftery (2007), Strictly proper scoring rules, prediction, and estimation",
            {states_parameter(UsualStates::scored)}};
  }

  explicit Crps(const Arguments& arguments) : states_(chosen_states(arguments, UsualStates::scored)) {
    for (const int state : states_)
      marginals_.emplace_back(std::vector{state}, arguments.system().description().states.periods);
  }

  [[nodiscard]] MeasureTraits traits() const override { return {.truth = states_, .proper = true}; }

  void score(const Scene& scene, Block out) override {
    fill(out, 0);
    for (Marginal& marginal : marginals_) {
      const Belief belief = marginal.of(scene.belief);
      const ConstBlock truth = scene.truth.row_range(marginal.states()[0], 1);
      if (belief.form == Form::mixture) add_mixtures(belief.mixture, truth, marginal.periods()[0], out);
      for (int e = 0; e < belief.episodes && belief.form != Form::mixture; ++e)
        out(0, e) += of_points(belief.points[e], truth(0, e), marginal.periods()[0]);
    }
    sweep(out.columns,
          [&](Cursor at) { at.store(out, 0, at.load(out, 0) / static_cast<double>(states_.size())); });
  }

 private:
  void add_mixtures(const Mixture& mixture, ConstBlock truth, Period period, Block out) {
    const Block weights = weights_.shape(1, mixture.data.columns), means = mixture.means(),
                variances = mixture.factors();
    sweep(weights.columns, [&](Cursor at) {
      const Pack weight = exp(at.load(mixture.log_weights(), 0));
      at.store(weights, 0, select(weight < 1e-12, 0.0, weight));
    });
    sweep(mixture.components(), mixture.width, [&](Cursor at, Cursor episode) {
      if (all(at.load(weights, 0) == 0.0)) return;
      const Pack mean = at.load(means, 0), variance = at.load(variances, 0);
      Pack total = folded_mean(mean - episode.load(truth, 0), variance, period);
      for (Cursor other = episode; other.column <= at.column; other.column += mixture.width) {
        const Pack share = other.load(weights, 0) * (other.column == at.column ? 0.5 : 1.0);
        if (!all(share == 0.0))
          total -=
              share * folded_mean(mean - other.load(means, 0), variance + other.load(variances, 0), period);
      }
      episode.add(out, 0, at.load(weights, 0) * total);
    });
  }

  /// Once the points are sorted, each one's distances to all before it follow from running sums.
  double of_points(const Points& points, double truth, Period period) {
    sorted_.clear();
    for (int c = 0; c < points.x.columns; ++c) {
      sorted_.push_back({wrap(points.x(0, c) - truth, period), points.weights(0, c)});
      if (!std::isfinite(sorted_.back().offset)) return not_a_number;
    }
    std::ranges::sort(sorted_, {}, &Point::offset);
    double total = 0, near_weight = 0, near_moment = 0, far_weight = 0, far_moment = 0;
    auto nearest = sorted_.begin();  // the points before it are closer the other way round
    for (const auto [x, weight] : sorted_) {
      for (; period != 0 && x - nearest->offset > period / 2; ++nearest) {
        near_weight -= nearest->weight, near_moment -= nearest->weight * nearest->offset;
        far_weight += nearest->weight, far_moment += nearest->weight * nearest->offset;
      }
      total += weight * (abs(x) - (x * near_weight - near_moment) - ((period - x) * far_weight + far_moment));
      near_weight += weight, near_moment += weight * x;
    }
    return total;
  }

  struct Point {
    double offset, weight;
  };

  std::vector<int> states_;
  std::vector<Marginal> marginals_;
  Buffer weights_;
  std::vector<Point> sorted_;
};

}  // namespace

Plugin crps_measure() { return plugin<Crps>(); }

}  // namespace filterbench
