#include "gaussian_sum.hpp"

#include "filterbench/belief/weights.hpp"
#include "splitting.hpp"

namespace filterbench {

GaussianSum::GaussianSum(const System& system, Options options)
    : system_(system),
      options_(std::move(options)),
      prior_(terms_of(options_.prior)),
      noises_(system, options_.noise),
      reduction_(system.description().states.periods, options_.prune) {
  Term unused = prior_[0];
  unused.log_weight = -infinity;
  prior_.resize(std::max<std::size_t>(prior_.size(), options_.budget), unused);
}

FilterTraits GaussianSum::traits() const {
  const int numbers = static_cast<int>(prior_.size()) * Mixture::rows(system_.description().states.size());
  return {.batch = std::clamp(padded(4096 / numbers), max_lanes, 128), .differentiable = true};
}

void GaussianSum::start(int episodes, Random /*random*/) {
  episodes_ = episodes;
  budget_ = options_.budget;
  mixture_ = Mixture::in(storage_, system_.description().states.size(), static_cast<int>(prior_.size()),
                         padded(episodes));
  for (int c = 0; c < mixture_.components(); ++c) set_component(mixture_.component(c), prior_[c]);
}

void GaussianSum::adopt(const Belief& belief) {
  episodes_ = belief.episodes;
  budget_ = std::max(options_.budget, belief.mixture.components());
  mixture_ = belief.mixture;
  mixture_.data = storage_.assign(belief.mixture.data);
}

void GaussianSum::predict(const Step& step, Random /*random*/) {
  schedule_predict(step, mixture_.components());
  run_forward();
}

void GaussianSum::update(const Step& step, const Observation& y, Random /*random*/, Block log_likelihood) {
  schedule_update(step, y, mixture_.components(), log_likelihood);
  run_forward();
}

void GaussianSum::pull_back_predict(const Step& step, const Mixture& before, const Mixture& after) {
  schedule_predict(step, before.components());
  run_backward(before, after);
}

void GaussianSum::pull_back_update(const Step& step, const Observation& y, const Mixture& before,
                                   const Mixture& after) {
  schedule_update(step, y, before.components(), unused_likelihood_.shape(1, before.width));
  run_backward(before, after);
}

void GaussianSum::schedule_predict(const Step& step, int components) {
  schedule_.step = &step;
  auto& stages = schedule_.stages;
  stages.clear();
  if (components > budget_)
    stages.emplace_back(Stage::reduce, components = budget_);  // no update has done it
  stages.emplace_back(Stage::propagate, components *= static_cast<int>(noises_.process(step.dt).size()));
  if (!options_.split_sd.empty()) stages.emplace_back(Stage::split, components * children_per_split);
}

void GaussianSum::schedule_update(const Step& step, const Observation& y, int components,
                                  Block log_likelihood) {
  schedule_.step = &step;
  schedule_.y = &y;
  schedule_.log_likelihood = log_likelihood;
  schedule_.stages = {
      {Stage::condition, components *= static_cast<int>(noises_.observation(step.dt, y.present).size())}};
  if (components > budget_ || options_.always_prune)
    schedule_.stages.emplace_back(Stage::reduce, std::min(components, budget_));
}

void GaussianSum::run_forward() {
  for (const auto& [stage, components] : schedule_.stages) {
    if (components == mixture_.components()) {  // every stage can then work in place
      run<forward>(stage, mixture_, mixture_);
      continue;
    }
    const Mixture after = Mixture::in(spare_, mixture_.dimension, components, mixture_.width);
    run<forward>(stage, mixture_, after);
    std::swap(storage_, spare_);
    mixture_ = after;
  }
}

void GaussianSum::run_backward(const Mixture& before, const Mixture& after) {
  const auto& stages = schedule_.stages;
  std::array<Mixture, 4> mixtures{before};
  for (std::size_t i = 0; i + 1 < stages.size(); ++i) {
    mixtures[i + 1] = Mixture::in(between_stages_[i], before.dimension, stages[i].second, before.width);
    run<forward>(stages[i].first, mixtures[i], mixtures[i + 1]);
    mixtures[i + 1].data = between_stages_[i].tracked();
  }
  mixtures[stages.size()] = after;
  for (std::size_t i = stages.size(); i-- > 0;) run<backward>(stages[i].first, mixtures[i], mixtures[i + 1]);
}

template <Pass pass>
void GaussianSum::run(Stage stage, const Mixture& before, const Mixture& after) {
  switch (stage) {
    case Stage::propagate:
      return propagate<pass>(before, after);
    case Stage::condition:
      return condition<pass>(before, after);
    case Stage::reduce:
      return pass == forward ? reduction_.apply(before, after) : reduction_.pull_back(before, after);
    case Stage::split:
      return with_size < pass == forward
                 ? 2
                 : 0 > (before.dimension, [&](auto n) { split<pass>(n, before, options_.split_sd, after); });
  }
}

template <Pass pass>
kalman::Linearised GaussianSum::linearise(const Map& map, int outputs, const Mixture& mixture) {
  map.evaluate(*schedule_.step, mixture.means(), values_.shape(outputs, mixture.data.columns),
               jacobians_.shape(outputs * mixture.dimension, mixture.data.columns));
  if constexpr (pass == backward) return {values_.tracked(), jacobians_.tracked()};
  return {values_.block(), jacobians_.block()};
}

template <Pass pass>
void GaussianSum::propagate(const Mixture& before, const Mixture& after) {
  const Step& step = *schedule_.step;
  const auto f = linearise<pass>(system_.transition(), before.dimension, before);
  int first = 0;
  for (const Term& noise : noises_.process(step.dt)) {
    const Mixture part = after.range(std::exchange(first, first + before.components()), before.components());
    with_size<pass == forward ? 4 : 2>(before.dimension,
                                       [&](auto n) { kalman::predict<pass>(n, before, f, noise, part); });
  }
  if constexpr (pass == backward) system_.transition().pull_back(step, before.means(), f.value, f.jacobian);
}

template <Pass pass>
void GaussianSum::condition(const Mixture& before, const Mixture& after) {
  const Step& step = *schedule_.step;
  const Observation& y = *schedule_.y;
  if constexpr (pass == backward) pull_back_normalise(after);
  const auto h = linearise<pass>(system_.observation(), y.values.rows, before);
  int first = 0;
  for (const Term& noise : noises_.observation(step.dt, y.present)) {
    const Mixture part = after.range(std::exchange(first, first + before.components()), before.components());
    with_size<pass == forward ? 4 : 2>(before.dimension, [&](auto n) {
      with_size<1>(static_cast<int>(y.present.size()), [&](auto m) {
        kalman::update<pass>(n, m, before, h, y, system_.description().channels.periods, noise, part);
      });
    });
  }
  if constexpr (pass == forward) normalise(after, schedule_.log_likelihood);
  if constexpr (pass == backward) system_.observation().pull_back(step, before.means(), h.value, h.jacobian);
}

}  // namespace filterbench
