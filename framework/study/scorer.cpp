#include "scorer.hpp"

namespace filterbench::host {

void Scorer::Breakdowns::check(int step, ConstBlock block, int width) {
  sweep(width, [&](Cursor episode) {
    Mask finite = Pack(0.0) < infinity;
    for (int row = 0; row < block.rows; ++row) {
      for (Cursor at = episode; at.column < block.columns; at.column += width)
        finite = finite && abs(at.load(block, row)) < infinity;
    }
    episode.store(steps_.block(), 0, min(episode.load(steps_.block(), 0), select(finite, infinity, step)));
  });
}

void Scorer::Breakdowns::check(int step, const Belief& belief) {
  const auto mark = [&](int episode) {
    steps_.block()(0, episode) = std::min<double>(this->step(episode), step);
  };
  if (belief.form == Form::mixture) {
    const Mixture& mixture = belief.mixture;
    check(step, mixture.data.row_range(1, mixture.data.rows - 1), mixture.width);
    sweep(mixture.components(), mixture.width, [&](Cursor at, Cursor episode) {
      const Mask proper = at.load(mixture.log_weights(), 0) < infinity;  // a weight of 0 is fine
      if (!all(proper))
        episode.store(steps_.block(), 0,
                      min(episode.load(steps_.block(), 0), select(proper, infinity, step)));
    });
    return;
  }
  for (int e = 0; e < belief.episodes; ++e) {
    const Points& points = belief.points[e];
    const double zero = sum_columns(points.x.columns, [&](int column) {
      Pack total = 0.0 * Cursor{column}.load(points.weights, 0);
      for (int i = 0; i < points.x.rows; ++i) total += 0.0 * Cursor{column}.load(points.x, i);
      return total;
    });
    if (zero != 0) mark(e);
  }
}

void Scorer::add(std::string name, std::unique_ptr<Measure> measure) {
  MeasureTraits traits = measure->traits();
  needs_density_ = needs_density_ || traits.needs_density;
  slots_.push_back({std::move(name), std::move(measure), std::move(traits)});
}

void Scorer::start(int episodes) {
  episodes_ = episodes;
  truth_.start(episodes);
  belief_.start(episodes);
  for (Slot& slot : slots_) {
    slot.history.shape(plan_.steps + 1, episodes);
    slot.scored.assign(plan_.steps + 1, false);
  }
}

void Scorer::score(int step, Scene scene) {
  if (plan_.simulated) truth_.check(step, scene.truth, padded(episodes_));
  belief_.check(step, scene.belief);
  if (needs_density_ && scene.belief.form == Form::particles)
    scene.belief = density_.attach(scene.belief, plan_.periods);
  for (Slot& slot : slots_) {
    const auto is_missing = [&](int state) { return std::isnan(scene.truth(state, 0)); };
    if (!plan_.simulated && std::ranges::any_of(slot.traits.truth, is_missing)) continue;
    slot.measure->score(scene, slot.history.block().row_range(step, 1));
    slot.scored[step] = true;
  }
}

void Scorer::finish(int first_episode, std::span<Scores> scores, Outcome& outcome) {
  for (int e = 0; e < episodes_; ++e) {
    const double step = std::min(truth_.step(e), belief_.step(e));
    if (step == infinity) continue;
    const std::string what = truth_.step(e) == step ? "the true state" : "the " + plan_.subject + "'s belief";
    if (truth_.step(e) > step || plan_.subject == "filter")
      outcome.note_failure(what + " is not finite", {1, first_episode + e, static_cast<int>(step)});
  }
  for (std::size_t m = 0; m < slots_.size(); ++m) {
    Slot& slot = slots_[m];
    const Block history = slot.history.block();
    for (int k = 0, previous = -1; k < history.rows && slot.traits.cumulative; ++k) {
      if (!slot.scored[k]) continue;
      if (previous >= 0) sweep(episodes_, [&](Cursor at) { at.add(history, k, at.load(history, previous)); });
      previous = k;
    }
    reduce(slot, first_episode, scores[m], outcome);
  }
}

void Scorer::reduce(const Slot& slot, int first_episode, Scores& scores, Outcome& outcome) {
  const ConstBlock history = slot.history.block();
  const Block sums = sums_.shape(1, episodes_), valid = valid_.shape(1, episodes_);
  fill(sums, 0);
  Breakdowns own;
  own.start(episodes_);
  int last = 0, averaged = 0;
  for (int k = 0; k < history.rows; ++k) {
    if (!slot.scored[k]) continue;
    last = k;
    own.check(k, history.row_range(k, 1), padded(episodes_));
    if (k < plan_.burn_in) continue;
    ++averaged;
    sweep(episodes_, [&](Cursor at) { at.add(sums, 0, at.load(history, k)); });
  }

  double count = 0;
  for (int e = 0; e < episodes_; ++e) {
    const bool intact = std::min(truth_.step(e), belief_.step(e)) == infinity,
               ok = intact && own.step(e) == infinity && slot.scored[last];
    if (intact && own.step(e) < infinity)
      outcome.note_failure(slot.name + " is not finite",
                           {1, first_episode + e, static_cast<int>(own.step(e))});
    count += valid(0, e) = ok ? 1 : 0;
    scores.final.push_back(ok ? history(last, e) : not_a_number);
    scores.time.push_back(ok ? sums(0, e) / averaged : not_a_number);
  }

  scores.steps.resize(history.rows);
  for (int k = 0; k < history.rows && count > 0; ++k) {
    if (!slot.scored[k]) continue;
    const auto sum = [&](auto term) {
      return sum_columns(episodes_, [&](int c) {
        return select(Cursor{c}.load(valid, 0) > 0.0, term(Cursor{c}.load(history, k)), 0.0);
      });
    };
    const double mean = sum([](Pack score) { return score; }) / count;
    scores.steps[k].merge({count, mean, sum([&](Pack score) { return square(score - mean); })});
  }
}

}  // namespace filterbench::host
