#include <boost/math/special_functions/gamma.hpp>

#include "filterbench/belief/density.hpp"
#include "marginal_measure.hpp"
#include "measures.hpp"

namespace filterbench {
namespace {

class Nll : public MarginalMeasure {
 public:
  static Declaration declare() {
    return {"nll",
            "Minus the log of the belief's density at the truth, in bits; it punishes overconfidence",
            "",
            {states_parameter(UsualStates::with_truth)}};
  }

  explicit Nll(const Arguments& arguments)
      : MarginalMeasure(arguments, few_chosen_states(arguments, UsualStates::with_truth)),
        depth_(std::max(grid_depth, boost::math::gamma_q_inv(0.5 * dimension(), std::exp(-grid_depth)))) {}

 private:
  [[nodiscard]] MeasureTraits own_traits() const override {
    return {.unit = "bits",
            .meaning = Meaning::log_loss,
            .truth = states(),
            .needs_density = true,
            .differentiable = true,
            .proper = true,
            .doubt = DensityEstimate::doubt};
  }

  void score_chosen(const Scene& scene, Block out) override {
    const Block log_density = log_density_.shape(1, out.columns);
    if (scene.belief.form == Form::grid) {
      for (int e = 0; e < scene.belief.episodes; ++e)
        log_density(0, e) = on_grid(scene.belief.points[e], scene.truth, e);
    } else {
      density_.of(scene.belief.mixture, periods());
      density_.log_at(scene.truth, log_density);
    }
    for (int e = 0; e < scene.belief.episodes && scene.belief.form == Form::particles; ++e) {
      const Points& cloud = scene.belief.points[e];
      if (cloud.is_ensemble) continue;
      const double fitted = log_density(0, e);
      log_density(0, e) = floored(fitted, density_.log_peak(e), cloud, scene.truth, e);
      if (log_density(0, e) != fitted && !scene.doubts.empty()) scene.doubts(0, e) = one_in_twenty;
    }
    sweep(out.columns, [&](Cursor at) { at.store(out, 0, -bits_per_nat * at.load(log_density, 0)); });
  }

  void pull_back_chosen(const Scene& scene, Block out) override {
    log_density_.shape(1, out.columns);
    const Block log_density = log_density_.tracked();
    sweep(out.columns, [&](Cursor at) {
      at.store(log_density.adjoints(), 0, -bits_per_nat * at.load(out.adjoints(), 0));
    });
    density_.of(scene.belief.mixture, periods());
    density_.log_at<backward>(scene.truth, log_density);
  }

  [[nodiscard]] double on_grid(const Points& grid, ConstBlock truth, int episode) const {
    const double log_volume = std::log(grid.lattice.cell_volume());
    return floored(log_weight_at(grid, truth, episode) - log_volume,
                   std::log(largest(grid.weights)) - log_volume, grid, truth, episode);
  }

  /// Neither nodes nor particles tell anything of a density far below its peak, so it is held at that depth.
  /// The peak counts for no more than that of a belief as wide as its error, or collapsing would pay.
  [[nodiscard]] double floored(double log_density, double peak, const Points& points, ConstBlock truth,
                               int episode) const {
    if (log_density > peak - depth_ + 1e-9) return log_density;
    double honest_peak = 0;
    for (int i = 0; i < dimension(); ++i)
      honest_peak -= std::log(abs(wrap(truth(i, episode) - mean_of(points, i, periods()[i]), periods()[i])));
    return std::min(peak, honest_peak) - depth_;
  }

  double depth_;  ///< in nats; as improbable in any dimension as a grid's depth is in the plane
  Density density_;
  Buffer log_density_;
};

}  // namespace

Plugin nll_measure() { return plugin<Nll>(); }

}  // namespace filterbench
