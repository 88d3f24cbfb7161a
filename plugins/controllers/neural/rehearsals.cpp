#include "rehearsals.hpp"

#include "adam.hpp"
#include "controllers/uniform_controls.hpp"

namespace filterbench::neural {
namespace {

struct Deciding : Controller {
  std::function<void(const Step&, const Belief&, Random, Block)> rule;

  void decide(const Step& step, const Belief& belief, Random random, Block controls) override {
    rule(step, belief, random, controls);
  }
};

void rehearse(Gym& gym, int episodes, auto rule) {
  auto controller = std::make_unique<Deciding>();
  controller->rule = rule;
  gym.rehearse(std::move(controller), episodes);
}

}  // namespace

std::vector<double> survey(Gym& gym, Features features, const ControlBound& bound) {
  const auto size = static_cast<int>(features.list().size());
  std::vector<double> counts(size), means(size), squares(size);
  UniformControls uniform(bound);
  Buffer values;
  rehearse(gym, 512, [&](const Step& step, const Belief& belief, Random random, Block controls) {
    features.compute(step, belief, values.shape(size, belief.episodes));
    for (int i = 0; i < size; ++i) {
      for (const double value : std::span(values.block().row(i), belief.episodes)) {
        if (!std::isfinite(value)) continue;
        const double gap = value - means[i];
        means[i] += gap / ++counts[i];
        squares[i] += gap * (value - means[i]);
      }
    }
    uniform.draw(random, controls);
  });

  std::vector<double> standardisation = means;
  for (int i = 0; i < size; ++i) {
    const double spread = std::sqrt(squares[i] / counts[i]);
    standardisation.push_back(features.list()[i].has_units && spread > 1e-9 * abs(means[i]) ? 1 / spread : 1);
  }
  return standardisation;
}

void imitate(Gym& gym, Controller& teacher, ControlLaw law, const Layout& layout, const ControlBound& bound,
             std::vector<double>& weights) {
  constexpr int episodes = 8192;
  constexpr double rate = 0.02,
                   reach = 0.8;  // short of the bound, where the network would saturate and stop learning
  std::vector<double> gradient(layout.first_layer(1));
  law.network.use(weights, gradient);
  Adam adam(gradient.size());
  Buffer answer;
  double decisions = 0;
  rehearse(gym, episodes, [&](const Step& step, const Belief& belief, Random random, Block controls) {
    teacher.decide(step, belief, random, controls);
    law.decide(step, 0, belief, answer.shape(controls.rows, controls.columns));
    const Block own = answer.tracked();
    sweep(controls.columns, [&](Cursor at) {
      for (int i = 0; i < controls.rows; ++i) {
        at.store(own.adjoints(), i,
                 (at.load(own, i) - reach * at.load(controls, i)) *
                     inverse_or_zero(square(bound.limits[i]) * controls.columns));
      }
    });
    std::ranges::fill(gradient, 0);
    law.pull_back_to_inputs(step, 0, own);
    decisions += controls.columns;
    if (std::isfinite(std::reduce(gradient.begin(), gradient.end())))
      adam.step(gradient, rate * cosine_decay(decisions / episodes / layout.steps), weights);
  });
  layout.copy_first_step(weights);
}

}  // namespace filterbench::neural
