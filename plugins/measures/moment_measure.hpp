// The base of measures that are a formula in the belief's mean and covariance.
#pragma once

#include <optional>

#include "filterbench/belief/moments.hpp"
#include "marginal_measure.hpp"

namespace filterbench {

/// `Derived::formula(at, truth, mean, covariance)` returns the score. `entries` says which of the covariance
/// it reads.
template <class Derived>
class MomentMeasure : public MarginalMeasure {
 protected:
  MomentMeasure(const Arguments& arguments, std::vector<int> states, std::optional<Entries> entries)
      : MarginalMeasure(arguments, std::move(states)), entries_(entries) {}

 private:
  void score_chosen(const Scene& scene, Block out) final {
    find_moments(scene.belief);
    apply<forward>(scene, mean_.block(), covariance_.block(), out);
  }

  void pull_back_chosen(const Scene& scene, Block out) final {
    find_moments(scene.belief);
    const Block mean = mean_.tracked(), covariance = covariance_.tracked();
    apply<backward>(scene, mean, covariance, out);
    if (entries_) covariances<backward>(scene.belief.mixture, periods(), mean, *entries_, covariance);
    means<backward>(scene.belief.mixture, periods(), mean);
  }

  void find_moments(const Belief& belief) {
    const auto n = dimension();
    means(belief, periods(), mean_.shape(n, belief.episodes));
    if (!entries_) return;
    covariances(belief, periods(), mean_.block(), *entries_,
                covariance_.shape(*entries_ == Entries::all ? triangle(n) : n, belief.episodes));
  }

  template <Pass pass>
  void apply(const Scene& scene, ConstBlock mean, ConstBlock covariance, Block out) const {
    const auto& self = static_cast<const Derived&>(*this);
    sweep<pass>(out.columns,
                [&](auto at) { at.store(out, 0, self.formula(at, scene.truth, mean, covariance)); });
  }

  std::optional<Entries> entries_;
  Buffer mean_, covariance_;
};

}  // namespace filterbench
