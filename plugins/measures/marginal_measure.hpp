// The base of measures that see only the chosen states, as if the system had no others.
#pragma once

#include "chosen_states.hpp"
#include "filterbench/belief/marginal.hpp"
#include "filterbench/belief/mixture_fit.hpp"
#include "filterbench/measure.hpp"

namespace filterbench {

class MarginalMeasure : public Measure {
 public:
  /// Particles are fitted after the other states have been dropped, which is more accurate than before.
  [[nodiscard]] MeasureTraits traits() const final {
    MeasureTraits traits = own_traits();
    traits.needs_density = traits.needs_density && marginal_.is_whole();
    return traits;
  }

  void score(const Scene& scene, Block out) final { score_chosen(chosen(scene), out); }

  void pull_back(const Scene& scene, Block out) final {
    Scene own = chosen(scene);
    marginal_.track(own.belief.mixture, own.truth);
    pull_back_chosen(own, out);
    marginal_.pull_back(scene.belief.mixture, own.belief.mixture, scene.truth, own.truth);
  }

 protected:
  MarginalMeasure(const Arguments& arguments, std::vector<int> states)
      : marginal_(std::move(states), arguments.system().description().states.periods),
        of_referee_(marginal_) {}

  [[nodiscard]] virtual MeasureTraits own_traits() const = 0;
  virtual void score_chosen(const Scene& scene, Block out) = 0;
  virtual void pull_back_chosen(const Scene& scene, Block out) { Measure::pull_back(scene, out); }

  [[nodiscard]] const std::vector<int>& states() const { return marginal_.states(); }
  [[nodiscard]] Periods periods() const { return marginal_.periods(); }
  [[nodiscard]] int dimension() const { return static_cast<int>(states().size()); }

 private:
  Scene chosen(Scene scene) {
    if (marginal_.is_whole()) return scene;
    if (!traits_) traits_ = own_traits();
    scene.belief = marginal_.of(scene.belief);
    scene.truth = marginal_.of(scene.truth);
    if (traits_->needs_referee) scene.referee = of_referee_.of(scene.referee);
    if (traits_->needs_density && scene.belief.form == Form::particles) {
      scene.belief = density_.attach(scene.belief, periods());
      if (!traits_->doubt.empty()) density_.note_doubts(scene.doubts);
    }
    return scene;
  }

  Marginal marginal_, of_referee_;
  std::optional<MeasureTraits> traits_;
  DensityEstimate density_;
};

}  // namespace filterbench
