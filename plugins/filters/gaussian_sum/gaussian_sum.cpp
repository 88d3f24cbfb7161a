#include "gaussian_sum.hpp"

#include "filterbench/belief/weights.hpp"
#include "filters/filters.hpp"
#include "rotations.hpp"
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
void for_each_term(auto noises, const Mixture& after, auto visit) {
  if (noises.size() == 1) return visit(noises[0], after);
  const int count = after.components() / static_cast<int>(noises.size());
  for (int t = 0; t < std::ssize(noises); ++t) visit(noises[t], after.range(t * count, count));
}

// NOLINTBEGIN(modernize-avoid-c-style-cast): it takes the template's argument for one
/// The most states for which a kernel is compiled for its size.
template <Pass pass, class AnyTerm>
constexpr int largest_fixed = pass == forward             ? 4
                              : varies_by_column<AnyTerm> ? 0
                                                          : 2;

/// The same for the channels present.
template <Pass pass, class AnyTerm, class States>
constexpr int most_fixed_channels = varies_by_column<AnyTerm>                     ? 0
                                    : pass == forward && States::fixed != dynamic ? 2
                                                                                  : 1;
// NOLINTEND(modernize-avoid-c-style-cast)

/// Takes out of the likelihood the density of each channel that an episode lacks.
void discount_gaps(const Observation& y, Block log_likelihood) {
  const double log_density = -0.5 * (std::log(Noise::gap_variance) + log_two_pi);
  sweep(log_likelihood.columns, [&](Cursor at) {
    for (const int c : y.present)
      at.add(log_likelihood, 0, select(is_number(at.load(y.values, c)), 0.0, -log_density));
  });
}

void multiply(Block block, double factor) {
  sweep(block.columns, [&](Cursor at) {
    for (int row = 0; row < block.rows; ++row) at.store(block, row, factor * at.load(block, row));
  });
}

}  // namespace

std::vector<Parameter> GaussianSum::with_shared_parameters(std::vector<Parameter> own) {
  own.push_back(
      {"inflation", Type::number, "1",
       "Per unit of time: each prediction multiplies the propagated covariance F P F' by inflation^dt, "
       "before it adds Q",
       positive()});
  own.push_back(
      {"gate", Type::number, optional,
       "Reject outliers: the probability of accepting an observation that fits the model, such as 0.999",
       between(0.5, 1 - 1e-15)});
  return own;
}

GaussianSum::Options GaussianSum::one_gaussian(const Arguments& arguments, sigma_points::Rule rule) {
  const Description& system = with_few_states(arguments).description();
  return {.prior = {collapse(system.prior, system.states)},
          .noise = Noise::collapsed,
          .rule = std::move(rule),
          .inflation = arguments.number("inflation"),
          .gate = arguments.given("gate")};
}

GaussianSum::GaussianSum(const Arguments& arguments, Options options)
    : states_(with_additive_noise(arguments).description().states),
      channels_(arguments.system().description().channels),
      options_(std::move(options)),
      prior_(terms_of(options_.prior)),
      transition_(arguments.system(), options_.noise),
      observation_(arguments.system(), options_.noise),
      forecast_(arguments.system(), options_.noise),
      reduction_(states_, options_.prune) {
  if (options_.gate) gate_.emplace(*options_.gate, channels_.size());
  Term unused = prior_[0];
  unused.log_weight = -infinity;
  prior_.resize(std::max<std::size_t>(prior_.size(), options_.budget), unused);
}

FilterTraits GaussianSum::traits() const {
  const int n = states_.size();
  const int per_component = Mixture::rows(n) + 2 * n * options_.rule.size();
  return {.batch = std::clamp(padded(4096 / static_cast<int>(prior_.size()) / per_component), max_lanes, 128),
          .differentiable = !gate_,
          .any_model = true,
          .gives_innovations = true,
          .gated = gate_.has_value()};
}

std::vector<EventCount> GaussianSum::tallies() const {
  if (!gate_) return {};
  return {{"outliers", gate_->rejections()}};
}

void GaussianSum::take_batch(int episodes, int budget) {
  const int n = states_.size();
  episodes_ = episodes;
  budget_ = budget;
  walk_ = {episodes, n * (n + std::max(n, options_.rule.size())) > most_entries_per_lane,
           options_.noise == Noise::collapsed && budget == 1 && options_.split_sd.empty()};
  if (gate_) gate_->start(episodes);
}

void GaussianSum::start(int episodes, Random /*random*/) {
  take_batch(episodes, options_.budget);
  mixture_ = Mixture::in(storage_, states_.size(), static_cast<int>(prior_.size()), padded(episodes));
  for (int c = 0; c < mixture_.components(); ++c) set_component(mixture_.component(c), prior_[c]);
}

void GaussianSum::adopt(const Belief& belief) {
  take_batch(belief.episodes, std::max(options_.budget, belief.mixture.components()));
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
  stages.emplace_back(Stage::propagate,
                      components *= static_cast<int>(transition_.linearised_noise().terms(step.dt).size()));
  if (!options_.split_sd.empty()) stages.emplace_back(Stage::split, components * children_per_split);
}

void GaussianSum::schedule_update(const Step& step, const Observation& y, int components,
                                  Block log_likelihood) {
  schedule_.step = &step;
  schedule_.y = &y;
  schedule_.log_likelihood = log_likelihood;
  schedule_.stages = {
      {Stage::condition,
       components *= static_cast<int>(observation_.linearised_noise().terms(step.dt, y.present).size())}};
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
    if (walk_.singly) fill(after.data, 1);  // or the padding would put NaNs into a gradient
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
      kalman::in_charts<pass>(states_, before.means(), after, origins_, [&] {
        with_size<pass == forward ? 2 : 0>(before.dimension,
                                           [&](auto n) { split<pass>(n, before, options_.split_sd, after); });
      });
  }
}

/// Runs `stage` on a map's value and Jacobian at each mean.
template <Pass pass>
void GaussianSum::linearised(const Map& map, int outputs, const Mixture& mixture, auto stage) {
  const Step& step = *schedule_.step;
  map.evaluate(step, (pass == forward ? walk_.occupied(mixture) : mixture).means(),
               values_.shape(outputs, mixture.data.columns),
               jacobians_.shape(outputs * mixture.dimension, mixture.data.columns));
  const kalman::Linearised line{for_pass<pass>(values_), for_pass<pass>(jacobians_)};
  stage(line);
  if constexpr (pass == backward) map.pull_back(step, mixture.means(), line.value, line.jacobian);
}

/// Runs `stage` on each component's sigma points and their images under a map.
template <Pass pass>
[[gnu::noinline]] void GaussianSum::sampled(const Map& map, const Space& outputs, const Mixture& mixture,
                                            auto stage) {
  const Step& step = *schedule_.step;
  const int columns = mixture.data.columns;
  if (static_cast<double>(columns) * options_.rule.size() > most_sigma_points)
    throw std::length_error("it needs too many sigma points; lower the order or the components");
  points_.shape(mixture.dimension, columns * options_.rule.size());
  values_.shape(outputs.size(), columns * options_.rule.size());
  const sigma_points::Images images{for_pass<pass>(points_), for_pass<pass>(values_), columns};
  const kalman::ChartedMap charted_map(map, states_, mixture.means(), states_of_points_);
  const Map& of_points = states_.is_curved() ? charted_map : map;
  sigma_points::spread<forward>(options_.rule, mixture, images);
  of_points.evaluate(step, images.points, images.values, {});
  unwrapping_.apply(of_points, step, outputs.periods, images);
  sigma_points::Images charted = images;
  if (outputs.is_curved()) {
    kalman::chart_images<forward>(outputs, images,
                                  charted_values_.shape(outputs.size(), images.values.columns));
    charted.values = for_pass<pass>(charted_values_);
  }
  stage(charted);
  if constexpr (pass == backward) {
    if (outputs.is_curved()) kalman::chart_images<backward>(outputs, images, charted.values);
    of_points.pull_back(step, images.points, images.values, {});
    sigma_points::spread<backward>(options_.rule, mixture, images);
  }
}

/// Runs `stage` on h as this filter's rule takes it: linearised, or at sigma points.
template <Pass pass>
void GaussianSum::with_h(const Mixture& mixture, auto stage) {
  if (options_.rule.size() > 0) return sampled<pass>(observation_.h(), channels_, mixture, stage);
  linearised<pass>(observation_.h(), channels_.size(), mixture, stage);
}

Mixture GaussianSum::residuals(const Mixture& belief, const kalman::Linearised& h) {
  return forecast_.linearised(*schedule_.step, *schedule_.y, walk_.occupied(belief), h.value, h.jacobian);
}

Mixture GaussianSum::residuals(const Mixture& belief, const sigma_points::Images& h) {
  const Observation& y = *schedule_.y;
  return forecast_.residuals(
      *schedule_.step, y, walk_.occupied(belief), [&](int m, Cursor at, const auto& noise, auto& predicted) {
        sigma_points::Deviations<Pack, decltype(noise.pivot(at, 0))> deviations(options_.rule, m, at, noise);
        for (int c = 0; c < m; ++c) {
          const Pack first = at.load(h.value(0), y.present[c]);
          predicted[c] =
              first + deviations.centre(c, [&](int p) { return at.load(h.value(p), y.present[c]) - first; });
        }
        return deviations.factors();
      });
}

void GaussianSum::innovations(const Step& step, const Observation& y, const Innovations& out) {
  schedule_.step = &step;
  schedule_.y = &y;
  with_h<forward>(mixture_, [&](const auto& h) {
    const Mixture all = residuals(mixture_, h);
    forecast_.summarise(all, y, out);
    if (gate_) gate_->decide(all, y, out.rejected);
  });
}

/// The gate gives the likelihood, and the rest of the update sees only what it accepts.
void GaussianSum::screen(const Mixture& residuals) {
  const Observation& y = *schedule_.y;
  const Innovations summary = Innovations::in(innovations_, residuals.dimension, episodes_);
  forecast_.summarise(residuals, y, summary);
  accepted_ = gate_->apply(residuals, summary, y, schedule_.log_likelihood);
  schedule_.y = &accepted_;
  schedule_.log_likelihood = unused_likelihood_.shape(1, episodes_);
}

/// Runs `stage` on a noise's terms, taken at each mean if they vary.
template <Pass pass>
void GaussianSum::with_terms(Noise& noise, const Mixture& mixture, std::span<const int> coordinates,
                             ConstBlock gaps, auto stage) {
  const Step& step = *schedule_.step;
  if (!noise.varies() && gaps.empty()) return stage(noise.terms(step.dt, coordinates));
  stage(noise.varying_terms<pass>(step, mixture.means(), coordinates, gaps));
  if constexpr (pass == backward) noise.pull_back(step, mixture.means(), gaps);
}

template <Pass pass>
void GaussianSum::propagate(const Mixture& before, const Mixture& after) {
  const double inflation = options_.inflation == 1 ? 1 : std::pow(options_.inflation, schedule_.step->dt);
  const auto for_each_noise = [&](ConstBlock centres, auto kernel) {
    Noise& noise = transition_.linearised_noise();
    kalman::in_charts<pass>(states_, centres, after, origins_, [&] {
      with_terms<pass>(noise, before, noise.all_coordinates(), {},
                       [&](auto terms) { for_each_term(terms, after, kernel); });
    });
  };
  const auto reverse = [&](const auto& size_or_rule, const auto& f, const auto& noise) {
    if constexpr (pass == forward) {
      if (reversal_ == nullptr) return;
      const int n = before.dimension;
      kalman::reverse(size_or_rule, walk_, before, f, inflation, noise,
                      {reversal_->shape(kalman::Reversal::rows(n), episodes_), n});
    }
  };
  if (options_.rule.size() > 0) {
    return sampled<pass>(transition_.f(), states_, before, [&](const sigma_points::Images& f) {
      for_each_noise(f.value(0), [&](const auto& noise, const Mixture& part) {
        reverse(options_.rule, f, noise);
        sigma_points::predict<pass>(options_.rule, walk_, before, f, inflation, noise, part);
      });
    });
  }
  linearised<pass>(transition_.f(), before.dimension, before, [&](const kalman::Linearised& f) {
    if (inflation != 1) multiply(f.jacobian, std::sqrt(inflation));
    for_each_noise(f.value, [&](const auto& noise, const Mixture& part) {
      with_size<largest_fixed<pass, decltype(noise)>>(before.dimension, [&](auto n) {
        reverse(n, f, noise);
        kalman::predict<pass>(n, walk_, before, f, noise, part);
      });
    });
    if (pass == backward && inflation != 1) multiply(f.jacobian.adjoints(), std::sqrt(inflation));
  });
}

template <Pass pass>
void GaussianSum::condition(const Mixture& before, const Mixture& after) {
  const Periods periods = channels_.periods;
  const auto update = [&]<class H>(const H& h, const Observation& y, const auto& noise, const Mixture& part) {
    if constexpr (std::same_as<H, sigma_points::Images>) {
      sigma_points::update<pass>(options_.rule, walk_, before, h, y, periods, noise, part);
    } else {
      with_size<largest_fixed<pass, decltype(noise)>>(before.dimension, [&](auto n) {
        with_size<most_fixed_channels<pass, decltype(noise), decltype(n)>>(
            static_cast<int>(y.present.size()),
            [&](auto m) { kalman::update<pass>(n, m, walk_, before, h, y, periods, noise, part); });
      });
    }
  };
  if constexpr (pass == backward) pull_back_normalise(after);
  with_h<pass>(before, [&](const auto& h) {
    if (pass == forward && gate_) screen(residuals(before, h));
    const Observation& y = *schedule_.y;
    kalman::in_charts<pass>(states_, before.means(), after, origins_, [&] {
      with_terms<pass>(observation_.linearised_noise(), before, y.present,
                       y.has_gaps ? y.values : ConstBlock(), [&](auto terms) {
                         for_each_term(terms, after, [&](const auto& noise, const Mixture& part) {
                           update(h, y, noise, part);
                         });
                       });
    });
  });
  if constexpr (pass == forward) {
    normalise(after, schedule_.log_likelihood);
    if (schedule_.y->has_gaps && !gate_) discount_gaps(*schedule_.y, schedule_.log_likelihood);
  }
}

}  // namespace filterbench
