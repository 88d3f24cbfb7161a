#include "gaussian_sum.hpp"

#include "filterbench/belief/weights.hpp"
#include "filters/filters.hpp"
#include "splitting.hpp"

namespace filterbench {
namespace {

constexpr double most_sigma_points = 1e8;
constexpr int most_entries_per_lane = 4500;

template <Pass pass>
Block for_pass(Buffer& buffer) {
  return pass == backward ? buffer.tracked() : buffer.block();
}

/// Each term of a noise has its own equal part of the components that a stage leaves.
void for_each_term(std::span<const Term> noises, const Mixture& after, auto visit) {
  const int count = after.components() / static_cast<int>(noises.size());
  for (int t = 0; t < std::ssize(noises); ++t) visit(noises[t], after.range(t * count, count));
}

void multiply(Block block, double factor) {
  if (factor == 1) return;
  sweep(block.columns, [&](Cursor at) {
    for (int row = 0; row < block.rows; ++row) at.store(block, row, factor * at.load(block, row));
  });
}

}  // namespace

Parameter GaussianSum::inflation_parameter() {
  return {"inflation", Type::number, "1",
          "Per unit of time: each prediction multiplies the propagated covariance F P F' by inflation^dt, "
          "before it adds Q",
          positive()};
}

GaussianSum::Options GaussianSum::one_gaussian(const Arguments& arguments, sigma_points::Rule rule) {
  const Description& system = arguments.system().description();
  return {.prior = {collapse(system.prior, system.states.periods)},
          .noise = Noises::collapsed,
          .rule = std::move(rule),
          .inflation = arguments.number("inflation")};
}

GaussianSum::GaussianSum(const Arguments& arguments, Options options)
    : system_(with_additive_noise(arguments)),
      options_(std::move(options)),
      prior_(terms_of(options_.prior)),
      noises_(system_, options_.noise),
      reduction_(system_.description().states.periods, options_.prune) {
  Term unused = prior_[0];
  unused.log_weight = -infinity;
  prior_.resize(std::max<std::size_t>(prior_.size(), options_.budget), unused);
}

FilterTraits GaussianSum::traits() const {
  const int n = system_.description().states.size();
  const int per_component = Mixture::rows(n) + 2 * n * options_.rule.size();
  return {.batch = std::clamp(padded(4096 / static_cast<int>(prior_.size()) / per_component), max_lanes, 128),
          .differentiable = true};
}

kalman::Walk GaussianSum::walk() const {
  const int n = system_.description().states.size();
  return {episodes_, n * (n + std::max(n, options_.rule.size())) > most_entries_per_lane};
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
    if (walk().singly) fill(after.data, 1);  // or the padding would put NaNs into a gradient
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
      constexpr int largest_fixed = pass == forward ? 2 : 0;
      with_size<largest_fixed>(before.dimension,
                               [&](auto n) { split<pass>(n, before, options_.split_sd, after); });
  }
}

/// Runs `stage` on a map's value and Jacobian at each mean.
template <Pass pass>
void GaussianSum::linearised(const Map& map, int outputs, const Mixture& mixture, auto stage) {
  const Step& step = *schedule_.step;
  map.evaluate(step, mixture.means(), values_.shape(outputs, mixture.data.columns),
               jacobians_.shape(outputs * mixture.dimension, mixture.data.columns));
  const kalman::Linearised line{for_pass<pass>(values_), for_pass<pass>(jacobians_)};
  stage(line);
  if constexpr (pass == backward) map.pull_back(step, mixture.means(), line.value, line.jacobian);
}

/// Runs `stage` on each component's sigma points and their images under a map.
template <Pass pass>
void GaussianSum::sampled(const Map& map, Periods periods, const Mixture& mixture, auto stage) {
  const Step& step = *schedule_.step;
  const int columns = mixture.data.columns;
  if (static_cast<double>(columns) * options_.rule.size() > most_sigma_points)
    throw std::length_error("it needs too many sigma points; lower the order or the components");
  points_.shape(mixture.dimension, columns * options_.rule.size());
  values_.shape(static_cast<int>(periods.size()), columns * options_.rule.size());
  const sigma_points::Images images{for_pass<pass>(points_), for_pass<pass>(values_), columns};
  sigma_points::spread<forward>(options_.rule, mixture, images);
  map.evaluate(step, images.points, images.values, {});
  unwrapping_.apply(map, step, periods, images);
  stage(images);
  if constexpr (pass == backward) {
    map.pull_back(step, images.points, images.values, {});
    sigma_points::spread<backward>(options_.rule, mixture, images);
  }
}

template <Pass pass>
void GaussianSum::propagate(const Mixture& before, const Mixture& after) {
  const auto noises = noises_.process(schedule_.step->dt);
  const double inflation = options_.inflation == 1 ? 1 : std::pow(options_.inflation, schedule_.step->dt);
  if (options_.rule.size() > 0) {
    return sampled<pass>(
        system_.transition(), system_.description().states.periods, before, [&](const auto& f) {
          for_each_term(noises, after, [&](const Term& noise, const Mixture& part) {
            sigma_points::predict<pass>(options_.rule, walk(), before, f, inflation, noise, part);
          });
        });
  }
  linearised<pass>(system_.transition(), before.dimension, before, [&](const auto& f) {
    multiply(f.jacobian, std::sqrt(inflation));
    for_each_term(noises, after, [&](const Term& noise, const Mixture& part) {
      with_size<pass == forward ? 4 : 2>(
          before.dimension, [&](auto n) { kalman::predict<pass>(n, walk(), before, f, noise, part); });
    });
    if constexpr (pass == backward) multiply(f.jacobian.adjoints(), std::sqrt(inflation));
  });
}

template <Pass pass>
void GaussianSum::condition(const Mixture& before, const Mixture& after) {
  const Observation& y = *schedule_.y;
  const auto noises = noises_.observation(schedule_.step->dt, y.present);
  const Periods periods = system_.description().channels.periods;
  if constexpr (pass == backward) pull_back_normalise(after);
  if (options_.rule.size() > 0) {
    sampled<pass>(system_.observation(), periods, before, [&](const auto& h) {
      for_each_term(noises, after, [&](const Term& noise, const Mixture& part) {
        sigma_points::update<pass>(options_.rule, walk(), before, h, y, periods, noise, part);
      });
    });
  } else {
    linearised<pass>(system_.observation(), y.values.rows, before, [&](const auto& h) {
      for_each_term(noises, after, [&](const Term& noise, const Mixture& part) {
        with_size<pass == forward ? 4 : 2>(before.dimension, [&](auto n) {
          with_size<1>(static_cast<int>(y.present.size()), [&](auto m) {
            kalman::update<pass>(n, m, walk(), before, h, y, periods, noise, part);
          });
        });
      });
    });
  }
  if constexpr (pass == forward) normalise(after, schedule_.log_likelihood);
}

}  // namespace filterbench
