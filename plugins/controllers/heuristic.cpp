#include "candidate_search.hpp"
#include "controllers.hpp"
#include "filterbench/belief/moments.hpp"
#include "filterbench/dense_limit.hpp"
#include "filterbench/observation_model.hpp"
#include "filterbench/transition.hpp"

namespace filterbench {
namespace {

/// The paper's heuristic: go where the observation is expected to vary most. Channels are weighed by their
/// noise.
class Heuristic : public CandidateSearch {
 public:
  static Declaration declare() {
    return {"heuristic",
            "The control after which the predicted observation varies most",
            citations::active_estimation,
            {candidates_parameter()}};
  }

  explicit Heuristic(const Arguments& arguments)
      : CandidateSearch(arguments),
        system_(with_dense_size(arguments, "use another controller")),
        periods_(system_.description().channels.periods),
        transition_(system_, Noise::collapsed),
        observation_(system_, Noise::collapsed) {
    arguments.require(observation_.is_additive(), "",
                      "needs an observation that is h(x) plus Gaussian or mixture noise");
  }

 private:
  [[nodiscard]] std::string why_not_finite() const override {
    return "the variance of the predicted observation is not finite; the system and its slopes must be "
           "finite wherever the controls can take the belief";
  }

  void assess(const Step& step, const Belief& belief, Random /*random*/, Block cost) override {
    fill(cost, 0);
    if (belief.form == Form::mixture) {
      Noise& noise = transition_.linearised_noise();
      return noise.varies()
                 ? of_mixture(step, belief.mixture,
                              noise.varying_terms(step, belief.mixture.means(), noise.all_coordinates())[0],
                              cost)
                 : of_mixture(step, belief.mixture, noise.terms(step.dt)[0], cost);
    }
    for (int e = 0; e < belief.episodes; ++e) {
      const Points& points = belief.points[e];
      const Points seen{predict_observations(inputs_.select(step, e), points.x, false), points.weights};
      for (int c = 0; c < seen.x.rows; ++c) {
        const double mean = mean_of(seen, c, periods_[c]);
        cost(0, e) -=
            covariance_of(
                seen, c, c, [&](int) { return mean; }, periods_) *
            (is_uniform_ ? precisions_.block()(c, 0) : mean_of({precisions_.block(), points.weights}, c, 0));
      }
    }
  }

  /// h(f(x, u)), the precision of each channel there, and if asked the Jacobians of f and h.
  Block predict_observations(const Step& step, ConstBlock x, bool linearise) {
    const int n = x.rows, m = static_cast<int>(periods_.size());
    const Block moved = moved_.shape(n, x.columns), seen = seen_.shape(m, x.columns);
    transition_.f().evaluate(step, x, moved, f_.shape(linearise ? n * n : 0, x.columns));
    observation_.h().evaluate(step.arrival(), moved, seen, h_.shape(linearise ? m * n : 0, x.columns));
    find_precisions(step.arrival(), is_uniform_ ? moved.column_range(0, 1) : moved);
    return seen;
  }

  /// It is 0 for a channel that would not report.
  void find_precisions(const Step& step, ConstBlock x) {
    const int m = static_cast<int>(periods_.size());
    const Block precisions = precisions_.shape(m, x.columns), available = available_.shape(m, x.columns);
    observation_.linearised_noise().variances(step, x, precisions);
    const Map* availability = system_.availability().map;
    availability != nullptr ? availability->evaluate(step, x, available, {}) : fill(available, 1);
    sweep(x.columns, [&](Cursor at) {
      for (int c = 0; c < m; ++c)
        at.store(precisions, c, select(at.load(available, c) == 0.0, 0.0, 1.0 / at.load(precisions, c)));
    });
  }

  /// The spread between the components' predictions, plus H (F P F' + Q) H' within each.
  void of_mixture(const Step& step, const Mixture& mixture, const auto& noise, Block cost) {
    const ConstBlock seen = predict_observations(step, mixture.means(), true), f = f_.block(), h = h_.block();
    const Block weights = weights_.shape(1, mixture.data.columns), sums = sums_.shape(5, mixture.width);
    sweep(weights.columns, [&](Cursor at) { at.store(weights, 0, exp(at.load(mixture.log_weights(), 0))); });
    enum Sum : std::uint8_t { heaviest, anchor, first_moment, second_moment, precision };

    with_size<2>(mixture.dimension, [&](auto n) {
      for (int c = 0; c < seen.rows; ++c) {
        fill(sums, 0);
        if (is_uniform_) fill(sums.row_range(precision, 1), precisions_.block()(c, 0));
        sweep(mixture.components(), mixture.width, [&](Cursor at, Cursor episode) {
          const Mask heavier = at.load(weights, 0) > episode.load(sums, heaviest);
          episode.store(sums, anchor, select(heavier, at.load(seen, c), episode.load(sums, anchor)));
          episode.store(sums, heaviest, max(at.load(weights, 0), episode.load(sums, heaviest)));
        });
        sweep(mixture.components(), mixture.width, [&](Cursor at, Cursor episode) {
          const auto slope = load_rows(at, h.row_range(c * n, n), n);
          auto earlier = zeros<Pack>(n);
          for (int i = 0; i < n; ++i) {
            for (int j = 0; j < n; ++j) earlier[j] += slope[i] * at.load(f, i * n + j);
          }
          Pack variance = variance_along(n, load_rows(at, mixture.factors(), triangle(n)), earlier);
          for (int j = 0; j < n; ++j) {
            Pack share = slope[j];
            for (int i = j + 1; i < n; ++i) share += slope[i] * noise.ratio(at, i, j);
            variance += square(share) * noise.pivot(at, j);
          }
          const Pack gap = wrap(at.load(seen, c) - episode.load(sums, anchor), periods_[c]);
          episode.add(sums, first_moment, at.load(weights, 0) * gap);
          episode.add(sums, second_moment, at.load(weights, 0) * (square(gap) + variance));
          if (!is_uniform_)
            episode.add(sums, precision, at.load(weights, 0) * at.load(precisions_.block(), c));
        });
        sweep(mixture.width, [&](Cursor at) {
          at.add(cost, 0,
                 (square(at.load(sums, first_moment)) - at.load(sums, second_moment)) *
                     at.load(sums, precision));
        });
      }
    });
  }

  const System& system_;
  Periods periods_;
  Transition transition_;
  ObservationModel observation_;
  /// The precisions are the same at every point.
  bool is_uniform_ = !observation_.linearised_noise().varies() && system_.availability().map == nullptr;
  EpisodeInputs inputs_;
  Buffer moved_, seen_, f_, h_, weights_, sums_, precisions_, available_;
};

}  // namespace

Plugin heuristic_controller() { return plugin<Heuristic>(); }

}  // namespace filterbench
