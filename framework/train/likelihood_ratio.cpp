#include "likelihood_ratio.hpp"

namespace filterbench::host {

ConstBlock LikelihoodRatio::run(std::span<const double> weights, int first_episode, int episodes,
                                std::span<double> gradient) {
  Learner& learner = *rollout_.loop.controller().learner();
  const int last = rollout_.cost.steps();
  learner.use(weights, {});
  const ConstBlock baseline = baseline_.assign(rollout_.run(first_episode, episodes).by_step());
  learner.use(weights, gradient);
  const ConstBlock explored = rollout_.run(first_episode, episodes).by_step();

  const Block advantage = advantage_.shape(1, episodes);
  for (int k = 0; k < last; ++k) {
    const auto excess = [&](Cursor at) {
      const auto to_go = [&](ConstBlock costs) { return at.load(costs, last) - at.load(costs, k); };
      return to_go(explored) - to_go(baseline);
    };
    // Exploring costs something whatever is drawn at this step. The other episodes tell how much.
    const double total = sum_columns(episodes, [&](int column) { return excess({column}); });
    sweep(episodes, [&](Cursor at) {
      at.store(advantage, 0, excess(at) - (total - excess(at)) * inverse_or_zero(episodes - 1.0));
    });
    learner.reinforce(k, advantage);
  }
  return baseline.row_range(last, 1);
}

}  // namespace filterbench::host
