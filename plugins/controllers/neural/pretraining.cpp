#include "pretraining.hpp"

#include "adam.hpp"
#include "controllers/uniform_controls.hpp"

namespace filterbench::neural {
namespace {

struct RuleController : Controller {
  std::function<void(const Step&, const Belief&, Random, Block)> rule;

  void decide(const Step& step, const Belief& belief, Random random, Block controls) override {
    rule(step, belief, random, controls);
  }
};

void roll_out(Gym& gym, int episodes, auto rule) {
  auto controller = std::make_unique<RuleController>();
  controller->rule = rule;
  gym.roll_out(std::move(controller), episodes);
}

struct Spread {
  double count = 0, mean = 0, squares = 0;

  void add(double value) {
    if (!std::isfinite(value)) return;
    const double gap = value - mean;
    mean += gap / ++count;
    squares += gap * (value - mean);
  }

  /// What gives a standard deviation of 1, unless the values do not vary.
  [[nodiscard]] std::optional<double> scale() const {
    const double deviation = std::sqrt(squares / count);
    return deviation > 1e-9 * abs(mean) ? std::optional(1 / deviation) : std::nullopt;
  }
};

/// Of each feature, in episodes whose controls `rule` decides.
std::vector<Spread> spreads_under(Gym& gym, Features features, auto rule) {
  std::vector<Spread> spreads(features.list().size());
  const auto size = static_cast<int>(spreads.size());
  Buffer values;
  roll_out(gym, 512, [&](const Step& step, const Belief& belief, Random random, Block controls) {
    features.compute(step, belief, values.shape(size, belief.episodes));
    for (int i = 0; i < size; ++i) {
      for (const double value : std::span(values.block().row(i), belief.episodes)) spreads[i].add(value);
    }
    rule(step, belief, random, controls);
  });
  return spreads;
}

}  // namespace

std::vector<double> find_standardisation(Gym& gym, const Features& features, const ControlBound& bound) {
  UniformControls uniform(bound);
  const auto spreads = spreads_under(
      gym, features,
      [&](const Step&, const Belief&, Random random, Block controls) { uniform.draw(random, controls); });
  std::vector<double> standardisation;
  for (const Spread& spread : spreads) standardisation.push_back(spread.mean);
  for (std::size_t i = 0; i < spreads.size(); ++i)
    standardisation.push_back(features.list()[i].has_units ? spreads[i].scale().value_or(1) : 1);
  return standardisation;
}

void restandardise(Gym& gym, Controller& teacher, const Features& features, std::span<double> weights) {
  if (std::ranges::none_of(features.list(), &Feature::has_units)) return;
  const auto spreads = spreads_under(gym, features, std::bind_front(&Controller::decide, &teacher));
  for (std::size_t i = 0; i < spreads.size(); ++i) {
    if (!features.list()[i].has_units || !spreads[i].scale()) continue;
    weights[i] = spreads[i].mean;
    weights[spreads.size() + i] = *spreads[i].scale();
  }
}

void imitate(Gym& gym, Controller& teacher, ControlLaw law, std::vector<double>& weights) {
  constexpr int episodes = 8192;
  constexpr double rate = 0.02;
  const Layout& layout = law.layout();
  std::vector<double> gradient(layout.first_layer(1));
  law.use(weights, gradient);
  Adam adam(gradient.size());
  Buffer own;
  double decisions = 0;
  roll_out(gym, episodes, [&](const Step& step, const Belief& belief, Random random, Block controls) {
    teacher.decide(step, belief, random, controls);
    law.decide(step, 0, belief, own.shape(controls.rows, controls.columns));
    std::ranges::fill(gradient, 0);
    law.pull_back_imitation(step, controls);
    decisions += controls.columns;
    if (std::isfinite(std::reduce(gradient.begin(), gradient.end())))
      adam.step(gradient, rate * cosine_decay(decisions / episodes / layout.steps), weights);
  });
  layout.copy_first_step(weights);
}

}  // namespace filterbench::neural
