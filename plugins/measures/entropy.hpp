// What the entropies share: each belief is scored in the cheapest way that is right for it.
#pragma once

#include "filterbench/belief/weights.hpp"
#include "live_components.hpp"
#include "marginal_measure.hpp"
#include "raster.hpp"

namespace filterbench {

/// Renyi's entropy log2(integral of p^r) / (1 - r), which is Shannon's at r = 1. This class does grids, lone
/// Gaussians and crowded mixtures. `Derived::of_group<pass>(mixture, scores)` does every mixture, by a sum
/// over pairs that costs about `Derived::cycles_per_pair` for each state.
template <class Derived>
class Entropy : public MarginalMeasure {
 protected:
  Entropy(const Arguments& arguments, double order)
      : MarginalMeasure(arguments, few_chosen_states(arguments, UsualStates::all)),
        order_(order),
        raster_(periods()) {}

  double order_;

 private:
  [[nodiscard]] MeasureTraits own_traits() const final {
    return {.unit = "bits",
            .meaning = Meaning::claim,
            .needs_density = true,
            .differentiable = true,
            .companions = {"nll", "lost"},
            .doubt = DensityEstimate::doubt};
  }

  void score_chosen(const Scene& scene, Block out) final {
    const Belief& belief = scene.belief;
    if (belief.form == Form::grid) {
      for (int e = 0; e < belief.episodes; ++e) out(0, e) = of_grid(belief.points[e]);
      return;
    }
    fill(out, not_a_number);
    if (std::ranges::none_of(periods(), std::identity())) of_lone_gaussians(belief.mixture.component(0), out);
    if (belief.mixture.components() > most_by_pairs && order_ >= 1 && order_ <= 2) {
      for (int e = 0; e < belief.episodes; ++e) {
        const auto grid = raster_.of(belief.mixture, e, Derived::cycles_per_pair * belief.mixture.dimension);
        if (grid) out(0, e) = of_grid(*grid);
      }
    }
    by_pairs<forward>(belief, out);
  }

  void pull_back_chosen(const Scene& scene, Block out) final { by_pairs<backward>(scene.belief, out); }

  static constexpr int most_by_pairs = 64;

  [[nodiscard]] double of_grid(const Points& grid) const {
    const auto sum = [&](auto term) {
      return sum_columns(grid.weights.columns, [&](int c) { return term(Cursor{c}.load(grid.weights, 0)); });
    };
    if (order_ == 2)
      return std::log2(grid.lattice.cell_volume() / sum([](Pack weight) { return square(weight); }));
    const double peak = largest(grid.weights);
    const double total = sum([&](Pack weight) {
      const Pack log_ratio = log(weight / peak);
      return select(log_ratio > -700.0, order_ == 1 ? -weight * log_ratio : peak * exp(order_ * log_ratio),
                    0.0);
    });
    return bits_per_nat * (order_ == 1 ? total : std::log(total) / (1 - order_)) +
           std::log2(grid.lattice.cell_volume() / peak);
  }

  /// For the episodes in which this component has all the weight.
  void of_lone_gaussians(const Mixture& component, Block out) const {
    const double per_state = log_two_pi + (order_ == 1 ? 1 : std::log(order_) / (order_ - 1));
    sweep(component.width, [&](Cursor at) {
      const Mask alone = at.load(component.log_weights(), 0) == 0.0;
      if (!any(alone)) return;
      Pack total = 0.0;
      for (int i = 0; i < component.dimension; ++i)
        total += per_state + log(at.load(component.factors(), lower(i, i)));
      at.store(out, 0, select(alone, 0.5 * bits_per_nat * total, not_a_number));
    });
  }

  template <Pass pass>
  void by_pairs(const Belief& belief, Block out) {
    live_.score<pass>(belief.mixture, belief.episodes, out, [&](const Mixture& group, Block scores) {
      static_cast<Derived*>(this)->template of_group<pass>(group, scores);
    });
  }

  Raster raster_;
  LiveComponents live_;
};

}  // namespace filterbench
