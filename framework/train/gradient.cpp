#include "gradient.hpp"

namespace filterbench::host {

BackwardPass::BackwardPass(const System& system, ClosedLoop loop, int steps, std::vector<CostTerm> terms)
    : system_(system), loop_(std::move(loop)), steps_(steps), terms_(std::move(terms)), records_(steps + 1) {}

ConstBlock BackwardPass::run_forward(int first_episode, int episodes) {
  episodes_ = episodes;
  const Block costs = costs_.shape(1, episodes), score = score_.shape(1, episodes);
  fill(costs, 0);
  loop_.start(first_episode, episodes);
  for (int k = 0; k <= steps_; ++k) {
    Record& record = records_[k];
    record.predicted.assign(loop_.filter().belief().mixture.data);
    loop_.observe();
    const Scene scene = loop_.scene(ClosedLoop::subject);
    record.updated.assign(scene.belief.mixture.data);
    record.truth.assign(scene.truth);
    record.observed.assign(loop_.observation().values);
    record.present = loop_.observation().present;
    record.controls.assign(scene.controls);
    record.arrival = loop_.world().arrival();
    record.departure = loop_.world().departure({});
    record.arrival.known = record.departure.known = record.known.assign(record.arrival.known);
    for (const CostTerm& term : terms_) {
      if (!counts(term, k)) continue;
      term.measure->score(scene, score);
      sweep(episodes, [&](Cursor at) { at.add(costs, 0, term.weight * at.load(score, 0)); });
    }
    if (k == steps_) break;
    loop_.act();
    record.wanted.assign(loop_.wanted_controls());
  }
  return costs;
}

void BackwardPass::run_backward() {
  Filter& filter = loop_.filter();
  Block later_truth, later_controls;
  Mixture later_belief;  // as predicted for the next step
  for (int k = steps_; k >= 0; --k) {
    Record& record = records_[k];
    const Block truth = record.truth.tracked(), controls = record.controls.tracked();
    const Mixture belief = as_mixture(record.updated.tracked());

    if (k < steps_) {
      Step departure = record.departure;
      departure.controls = later_controls;
      filter.pull_back_predict(departure, belief, later_belief);
      system_.transition().pull_back(departure, truth, later_truth, {});
      const Block wanted = record.wanted.tracked();
      enforce<backward>(system_.description().bound, wanted, later_controls);
      loop_.controller().pull_back(record.departure, belief, wanted);
    }

    for (const CostTerm& term : terms_) {
      if (!counts(term, k)) continue;
      const Block score = score_.tracked();
      std::fill_n(score.adjoint, episodes_, term.weight);
      term.measure->pull_back({{Form::mixture, episodes_, belief}, truth, controls}, score);
    }
    if (k == 0) break;  // nothing before the first control depends on it

    later_belief = belief;
    if (!record.present.empty()) {
      const Block observed = record.observed.tracked();
      later_belief = as_mixture(record.predicted.tracked());
      filter.pull_back_update(record.arrival, {observed, record.present}, later_belief, belief);
      system_.observation().pull_back(record.arrival, truth, observed, {});
    }
    later_truth = truth;
    later_controls = controls;
  }
}

}  // namespace filterbench::host
