// The base of measures that are a formula in the belief's mean and covariance.
#pragma once

#include <optional>

#include "filterbench/belief/moments.hpp"
#include "filterbench/measure.hpp"
#include "filterbench/parameters.hpp"
#include "filterbench/system.hpp"

namespace filterbench {

/// `Derived::formula(at, truth, mean, covariance)` returns the score. `entries` says which of the covariance
/// it reads.
template <class Derived>
class MomentMeasure : public Measure {
 public:
  void score(const Scene& scene, Block out) final {
    find_moments(scene.belief);
    apply<forward>(scene, mean_.block(), covariance_.block(), out);
  }

  void pull_back(const Scene& scene, Block out) final {
    find_moments(scene.belief);
    const Block mean = mean_.tracked(), covariance = covariance_.tracked();
    apply<backward>(scene, mean, covariance, out);
    if (entries_) covariances<backward>(scene.belief.mixture, periods_, mean, *entries_, covariance);
    means<backward>(scene.belief.mixture, periods_, mean);
  }

 protected:
  MomentMeasure(const Arguments& arguments, std::optional<Entries> entries)
      : periods_(arguments.system().description().states.periods), entries_(entries) {}

  Periods periods_;

 private:
  void find_moments(const Belief& belief) {
    const auto n = static_cast<int>(periods_.size());
    means(belief, periods_, mean_.shape(n, belief.episodes));
    if (!entries_) return;
    covariances(belief, periods_, mean_.block(), *entries_,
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
