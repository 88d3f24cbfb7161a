#include "gaussian_sum.hpp"

#include "filterbench/belief/weights.hpp"

namespace filterbench {

GaussianSum::GaussianSum(const System& system, const Gaussians& prior)
    : system_(system), prior_(terms_of(prior)), noises_(system) {}

FilterTraits GaussianSum::traits() const {
  const int numbers = static_cast<int>(prior_.size()) * Mixture::rows(system_.description().states.size());
  return {.batch = std::clamp(padded(4096 / numbers), max_lanes, 128), .differentiable = true};
}

void GaussianSum::start(int episodes, Random /*random*/) {
  episodes_ = episodes;
  mixture_ = Mixture::in(storage_, system_.description().states.size(), static_cast<int>(prior_.size()),
                         padded(episodes));
  for (int c = 0; c < mixture_.components(); ++c) set_component(mixture_.component(c), prior_[c]);
}

template <Pass pass>
kalman::Linearised GaussianSum::linearise(const Map& map, int outputs, const Step& step,
                                          const Mixture& mixture) {
  map.evaluate(step, mixture.means(), values_.shape(outputs, mixture.data.columns),
               jacobians_.shape(outputs * mixture.dimension, mixture.data.columns));
  if constexpr (pass == backward) return {values_.tracked(), jacobians_.tracked()};
  return {values_.block(), jacobians_.block()};
}

template <Pass pass>
void GaussianSum::propagate(const Step& step, const Mixture& before, const Mixture& after) {
  const auto f = linearise<pass>(system_.transition(), before.dimension, step, before);
  const Term& noise = noises_.process(step.dt).front();
  with_size<pass == forward ? 4 : 2>(before.dimension,
                                     [&](auto n) { kalman::predict<pass>(n, before, f, noise, after); });
  if constexpr (pass == backward) system_.transition().pull_back(step, before.means(), f.value, f.jacobian);
}

template <Pass pass>
void GaussianSum::condition(const Step& step, const Observation& y, const Mixture& before,
                            const Mixture& after) {
  const auto h = linearise<pass>(system_.observation(), y.values.rows, step, before);
  const Term& noise = noises_.observation(step.dt, y.present).front();
  with_size<pass == forward ? 4 : 2>(before.dimension, [&](auto n) {
    with_size<1>(static_cast<int>(y.present.size()), [&](auto m) {
      kalman::update<pass>(n, m, before, h, y, system_.description().channels.periods, noise, after);
    });
  });
  if constexpr (pass == backward) system_.observation().pull_back(step, before.means(), h.value, h.jacobian);
}

void GaussianSum::predict(const Step& step, Random /*random*/) {
  propagate<forward>(step, mixture_, mixture_);
}

void GaussianSum::update(const Step& step, const Observation& y, Random /*random*/, Block log_likelihood) {
  condition<forward>(step, y, mixture_, mixture_);
  normalise(mixture_, log_likelihood);
}

void GaussianSum::pull_back_predict(const Step& step, const Mixture& before, const Mixture& after) {
  propagate<backward>(step, before, after);
}

void GaussianSum::pull_back_update(const Step& step, const Observation& y, const Mixture& before,
                                   const Mixture& after) {
  pull_back_normalise(after);
  condition<backward>(step, y, before, after);
}

}  // namespace filterbench
