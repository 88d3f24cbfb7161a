#include "gradient.hpp"

namespace filterbench::host {

BackwardPass::BackwardPass(const System& system, ClosedLoop loop, int steps, std::vector<CostTerm> terms)
    : system_(system),
      loop_(std::move(loop)),
      steps_(steps),
      cost_(loop_.match(ClosedLoop::subject), steps, std::move(terms)),
      history_(steps + 1),
      hidden_(steps + 1) {}

ConstBlock BackwardPass::run_forward(int first_episode, int episodes) {
  loop_.start(first_episode, episodes);
  for (int k = 0; k <= steps_; ++k) {
    Record& record = history_[k];
    record.predicted.assign(loop_.filter().belief().mixture);
    loop_.observe();
    const Scene scene = loop_.scene(ClosedLoop::subject);
    record.updated.assign(scene.belief.mixture);
    record.observation.assign(loop_.observation());
    record.arrival.assign(loop_.world().arrival());
    record.departure.assign(loop_.world().departure({}));
    hidden_[k].truth.assign(scene.truth);
    cost_.add(k, scene);
    if (k == steps_) break;
    loop_.act();
    hidden_[k].wanted_controls.assign(loop_.wanted_controls());
  }
  return cost_.total();
}

void BackwardPass::run_backward() {
  Filter& filter = loop_.filter();
  Block later_truth;
  ConstBlock later_controls;
  Mixture later_belief;  // as predicted for the next step
  for (int k = steps_; k >= 0; --k) {
    Record& record = history_[k];
    const Step arrival = record.arrival.tracked();
    const Block truth = hidden_[k].truth.tracked();
    const Mixture belief = record.updated.tracked();

    if (k < steps_) {
      Step departure = record.departure.get();
      departure.controls = later_controls;
      filter.pull_back_predict(departure, belief, later_belief);
      loop_.world().pull_back_advance(departure, truth, later_truth);
      const Block wanted = hidden_[k].wanted_controls.tracked();
      enforce<backward>(system_.description().bound, wanted, later_controls.adjoints_only());
      loop_.controller().pull_back(record.departure.get(), belief, wanted);
    }

    cost_.pull_back(k, {{Form::mixture, truth.columns, belief}, truth, arrival.controls});
    if (k == 0) break;  // nothing before the first control depends on it

    later_belief = belief;
    if (Observation y = record.observation.get(); !y.present.empty()) {
      const Block observed = record.observation.tracked_values();
      y.values = observed;
      later_belief = record.predicted.tracked();
      filter.pull_back_update(arrival, y, later_belief, belief);
      loop_.world().pull_back_observe(arrival, truth, observed);
    }
    later_truth = truth;
    later_controls = arrival.controls;
  }
}

}  // namespace filterbench::host
