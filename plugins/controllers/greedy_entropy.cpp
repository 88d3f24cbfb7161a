#include "candidate_search.hpp"
#include "controllers.hpp"
#include "cost_states.hpp"
#include "filterbench/belief/chart.hpp"
#include "filterbench/belief/mixture_fit.hpp"
#include "filterbench/belief/selection.hpp"
#include "filterbench/filter.hpp"
#include "filterbench/measure.hpp"
#include "filterbench/observation_model.hpp"
#include "filterbench/transition.hpp"

namespace filterbench {
namespace {

/// Looks ahead from each candidate: draws states from the belief, simulates what they would show, filters
/// that, and scores the result. Every candidate meets the same draws, so few are needed to rank them.
class GreedyEntropy : public CandidateSearch {
 public:
  static Declaration declare() {
    return {"greedy-entropy",
            "The control with the lowest expected value of a measure, looking ahead",
            "",
            {{"measure", Type::measure, R"("renyi2")", "The measure to minimise"},
             cost_states_parameter(),
             {"samples", Type::integer, "8", "Sampled futures per candidate", between(1, 100000)},
             {"horizon", Type::integer, "1", "Steps for which a candidate is held before it is scored",
              between(1, 10000)},
             {"filter", Type::filter, R"("gsf")",
              "The filter that follows each future; particles and grids are first fitted with a mixture"},
             candidates_parameter()}};
  }

  explicit GreedyEntropy(const Arguments& arguments)
      : CandidateSearch(arguments),
        system_(arguments.system()),
        measure_(arguments.measure("measure", cost_states(arguments, "measure"))),
        filter_(arguments.filter("filter")),
        samples_(arguments.integer("samples")),
        horizon_(arguments.integer("horizon")),
        transition_(system_),
        observation_(system_),
        chart_(space()) {
    arguments.check(!measure_->traits().needs_referee, "measure", "must not need a referee");
    arguments.require(filter_->traits().differentiable, "filter",
                      "must be able to continue from a mixture, as gsf can");
    for (const Formula& word : arguments.formulas("measure")) {
      if (word.place == "measure" || word.place == "measure/type") measure_name_ = word.text;
    }
  }

 private:
  [[nodiscard]] const Space& space() const { return system_.description().states; }

  [[nodiscard]] std::string why_not_finite() const override {
    return "the expected value of the measure " + measure_name_ +
           R"( is not finite; if a state has no uncertainty, give the measure only the others, as in "measure": {"type": ")" +
           measure_name_ + R"(", "states": [...]})";
  }

  void prepare(const Belief& belief, Random random) override {
    belief_ = belief.form == Form::mixture
                  ? belief
                  : chart_.restore(density_.attach(chart_.of(belief), space().periods));
    belief_.form = Form::mixture;
    const Mixture& mixture = belief_.mixture;
    const int n = mixture.dimension;
    const Block offset = offset_.shape(1, mixture.width), normal = normal_.shape(n, mixture.width);
    const Mixture chosen = Mixture::in(chosen_, n, 1, mixture.width);
    const Block states = states_.shape(samples_ * n, mixture.width);
    random.uniform(offset);
    for (int s = 0; s < samples_; ++s) {
      choose_components(mixture, s);
      components_.gather(mixture, chosen.data);
      if (s % 2 == 0) random.normal(normal);  // each draw is used with both signs
      sweep(mixture.width, [&](Cursor at) {
        place(
            at, chosen, [&](int i) { return (s % 2 == 0 ? 1 : -1) * at.load(normal, i); },
            states.row_range(s * n, n));
      });
      if (space().is_curved())
        space().from_chart(chosen.means(), states.row_range(s * n, n), states.row_range(s * n, n));
    }
  }

  /// Spreads the samples evenly over the components' weights.
  void choose_components(const Mixture& mixture, int sample) {
    const Block tally = tally_.shape(2, mixture.width);  // the weight so far, and the column chosen
    fill(tally, 0);
    sweep(mixture.components(), mixture.width, [&](Cursor at, Cursor episode) {
      const Pack weight = exp(at.load(mixture.log_weights(), 0));
      const Mask reached =
          episode.load(tally, 0) * samples_ <= sample + episode.load(offset_.block(), 0) && weight > 0.0;
      episode.store(tally, 1, select(reached, Pack::columns(at.column), episode.load(tally, 1)));
      episode.add(tally, 0, weight);
    });
    components_.sources.assign(tally.row(1), tally.row(1) + mixture.width);
  }

  void assess(const Step& step, const Belief& /*belief*/, Random random, Block cost) override {
    const int n = belief_.mixture.dimension, episodes = belief_.episodes;
    const Block y = y_.shape(system_.description().channels.size(), episodes),
                score = score_.shape(1, episodes), likelihood = likelihood_.shape(1, episodes);
    Random noise = random.fork(0);
    fill(cost, 0);
    for (int s = 0; s < samples_; ++s) {
      const Block x = x_.assign(states_.block().row_range(s * n, n).column_range(0, episodes)),
                  moved = moved_.shape(n, episodes);
      filter_->adopt(belief_);
      Step departure = step;
      for (int ahead = 0; ahead < horizon_; ++ahead) {
        const Step arrival = departure.arrival();
        transition_.draw(departure, x, noise, moved);
        copy(moved, x);
        const Observation seen = observation_.simulate(arrival, x, noise, y);
        filter_->predict(departure, noise);
        seen.present.empty() ? fill(likelihood, 0) : filter_->update(arrival, seen, noise, likelihood);
        departure.index = arrival.index, departure.time = arrival.time;
      }
      const Scene scene{filter_->belief(), x, step.controls, likelihood};
      measure_->score(needs_chart_ ? chart_.of(scene) : scene, score);
      sweep(episodes, [&](Cursor at) { at.add(cost, 0, at.load(score, 0)); });
    }
  }

  const System& system_;
  std::unique_ptr<Measure> measure_;
  std::string measure_name_;
  std::unique_ptr<Filter> filter_;
  int samples_, horizon_;
  Transition transition_;
  ObservationModel observation_;
  BeliefChart chart_;
  bool needs_chart_ = BeliefChart::is_for(measure_->traits());
  DensityEstimate density_;
  Belief belief_;
  Selection components_;
  Buffer offset_, normal_, chosen_, tally_, states_, x_, moved_, y_, score_, likelihood_;
};

}  // namespace

Plugin greedy_entropy_controller() { return plugin<GreedyEntropy>(); }

}  // namespace filterbench
