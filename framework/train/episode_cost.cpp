#include "episode_cost.hpp"

namespace filterbench::host {

void EpisodeCost::add(int step, const Scene& of_truth) {
  const Scene scene = model_.of(of_truth);
  const int episodes = scene.belief.episodes;
  const Block by_step = by_step_.shape(steps_ + 1, episodes), by_term = by_term_.shape(terms(), episodes),
              score = score_.shape(1, episodes), so_far = by_step.row_range(step, 1);
  if (step == 0) fill(by_term, 0);
  step == 0 ? fill(so_far, 0) : copy(by_step.row_range(step - 1, 1), so_far);
  for (int t = 0; t < terms(); ++t) {
    const CostTerm& term = terms_[t];
    if (!counts(term, step)) continue;
    term.measure->score(needs_chart(term) ? chart_.of(scene) : scene, score);
    sweep(episodes, [&](Cursor at) { at.add(so_far, 0, term.weight * at.load(score, 0)); });
    sweep(episodes, [&](Cursor at) { at.add(by_term, t, term.weight * at.load(score, 0)); });
  }
}

void EpisodeCost::pull_back(int step, const Scene& of_truth) {
  const Scene scene = model_.of(of_truth);
  for (const CostTerm& term : terms_) {
    if (!counts(term, step)) continue;
    const Block score = score_.tracked();
    std::fill_n(score.adjoint, score.columns, term.weight);
    const auto pull_back = [&](const Scene& own) { term.measure->pull_back(own, score); };
    needs_chart(term) ? chart_.pull_back(scene, pull_back) : pull_back(scene);
  }
  model_.pull_back();
}

}  // namespace filterbench::host
