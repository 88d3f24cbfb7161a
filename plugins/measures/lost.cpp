#include <boost/math/special_functions/gamma.hpp>

#include "filterbench/belief/density.hpp"
#include "filterbench/belief/outside.hpp"
#include "marginal_measure.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

/// The rule is a tail probability, so it has no units and a right belief is lost equally seldom in any
/// dimension.
class Lost : public MarginalMeasure {
 public:
  static Declaration declare() {
    return {"lost",
            "1 where the truth lies far outside every part of the belief, else 0",
            "",
            {states_parameter(UsualStates::with_truth),
             {"sigmas", Type::number, "5",
              "How far: as unlikely as this many standard deviations in one dimension", between(1, 8)}}};
  }

  explicit Lost(const Arguments& arguments)
      : MarginalMeasure(arguments, few_chosen_states(arguments, UsualStates::with_truth)),
        tail_(std::erfc(arguments.number("sigmas") / std::numbers::sqrt2)),
        squared_distance_(2 * boost::math::gamma_q_inv(0.5 * dimension(), tail_)) {}

 private:
  [[nodiscard]] MeasureTraits own_traits() const override {
    return {.unit = "share", .truth = states(), .needs_density = true};
  }

  void score_chosen(const Scene& scene, Block out) override {
    if (scene.belief.form == Form::grid) {
      for (int e = 0; e < scene.belief.episodes; ++e)
        out(0, e) = mass_below_truth(scene.belief.points[e], scene.truth, e) < tail_ ? 1 : 0;
      return;
    }
    const Mixture& mixture = scene.belief.mixture;
    const double least_log_weight = std::log(tail_);
    with_size<2>(mixture.dimension, [&](auto n) {
      sweep(mixture.width, [&](Cursor episode) {
        const Mask lost =
            outside_every_component(mixture, episode, Mask{true, true}, least_log_weight, [&](Cursor at) {
              auto gap = load_rows(episode, scene.truth, n);
              for (int i = 0; i < n; ++i) gap[i] = wrap(gap[i] - at.load(mixture.means(), i), periods()[i]);
              return mahalanobis(n, load_rows(at, mixture.factors(), triangle(n)), gap) > squared_distance_;
            });
        episode.store(out, 0, select(lost, 1.0, 0.0));
      });
    });
  }

  /// The mass of the nodes that are less likely than the truth.
  static double mass_below_truth(const Points& grid, ConstBlock truth, int episode) {
    const double level = std::exp(log_weight_at(grid, truth, episode));
    return sum_columns(grid.x.columns, [&](int c) {
      const Pack weight = Cursor{c}.load(grid.weights, 0);
      return select(weight <= level * (1 + 1e-9), weight, 0.0);
    });
  }

  double tail_, squared_distance_;
};

}  // namespace

Plugin lost_measure() { return plugin<Lost>(); }

}  // namespace filterbench
