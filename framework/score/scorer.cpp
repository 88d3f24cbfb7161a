#include "scorer.hpp"

#include "filterbench/belief/chart.hpp"
#include "platform/quantile.hpp"

namespace filterbench::host {
namespace {

/// As `sweep`, but not on packs of mere padding, which are half the work of a log's one episode.
void sweep_episodes(int episodes, auto kernel) {
  sweep(1, episodes, [&](Cursor at, Cursor /*episode*/) { kernel(at); });
}

void note_unresolved(const Belief& belief, std::vector<bool>& episodes) {
  for (int e = 0; e < belief.episodes && belief.form == Form::grid; ++e)
    episodes[e] = episodes[e] || !belief.points[e].resolved;
}

}  // namespace

void Scorer::Breakdowns::check(int step, ConstBlock block, int width) {
  sweep_episodes(steps_.block().columns, [&](Cursor episode) {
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

void Scorer::start(int episodes, std::vector<int> block_edges, std::size_t first_block) {
  episodes_ = episodes;
  block_edges_ = std::move(block_edges), first_block_ = first_block, next_edge_ = 1;
  doubts_.shape(1, episodes), scores_.shape(1, episodes);
  truth_.start(episodes);
  belief_.start(episodes);
  unresolved_.assign(episodes, false);
  referee_unresolved_.assign(episodes, false);
  for (Slot& slot : slots_) {
    fill(slot.latest.shape(1, episodes), 0);
    fill(slot.sums.shape(1, episodes), 0);
    fill(slot.doubt.shape(1, episodes), 0);
    fill(slot.doubt_sums.shape(1, episodes), 0);
    fill(slot.skips.shape(1, episodes), 0);
    slot.skipped.shape(slot.traits.intermittent ? 1 : 0, episodes);
    slot.breakdowns.start(episodes);
    slot.scored = slot.averaged = 0;
    slot.marks.clear(), slot.steps.clear();
    if (!keeps_history(slot)) continue;
    slot.steps.reserve(plan_.steps + 1);
    slot.history.resize(static_cast<std::size_t>(plan_.steps + 1) * episodes + max_lanes);
  }
}

void Scorer::score(int step, const Scene& scene, const Scene& charted) {
  if (plan_.simulated) truth_.check(step, scene.truth, padded(episodes_));
  belief_.check(step, scene.belief);
  note_unresolved(scene.belief, unresolved_);
  note_unresolved(scene.referee, referee_unresolved_);
  const bool fits = needs_density_ && scene.belief.form == Form::particles;
  Scene own = charted;
  if (fits) own.belief = density_.attach(charted.belief, plan_.periods);
  for (Slot& slot : slots_) {
    own.truth = BeliefChart::is_for(slot.traits) ? charted.truth : scene.truth;
    const auto is_missing = [&](int state) { return std::isnan(own.truth(state, 0)); };
    if (!plan_.simulated && std::ranges::any_of(slot.traits.truth, is_missing)) continue;
    own.doubts = doubts_.block().row_range(0, slot.traits.doubt.empty() ? 0 : 1);
    fill(own.doubts, 0);
    fill(own.skipped = slot.skipped.block(), 0);
    if (fits && slot.traits.needs_density) density_.note_doubts(own.doubts);
    slot.measure->score(own, scores_.block());
    keep(step, scores_.block(), own.doubts, slot);
  }
  if (next_edge_ >= block_edges_.size() || step < block_edges_[next_edge_]) return;
  ++next_edge_;
  for (Slot& slot : slots_)
    slot.marks.push_back({(slot.traits.cumulative ? slot.latest : slot.sums).block()(0, 0), slot.averaged});
}

void Scorer::keep(int step, ConstBlock scores, ConstBlock doubts, Slot& slot) const {
  const Block latest = slot.latest.block(), sums = slot.sums.block(), skipped = slot.skipped.block();
  const auto skips_at = [&](int column) { return Cursor{column}.load(skipped, 0); };
  if (!skipped.empty() && sum_columns(episodes_, skips_at) == episodes_) return;
  double* row = keeps_history(slot) ? &slot.history[slot.steps.size() * episodes_] : nullptr;
  sweep_episodes(episodes_, [&](Cursor at) {
    const Pack value = slot.traits.cumulative ? at.load(latest, 0) + at.load(scores, 0) : at.load(scores, 0);
    const Mask skips = skipped.empty() ? Mask{false, false} : skips_at(at.column) > 0.0;
    at.store(latest, 0, select(skips, at.load(latest, 0), value));
    if (row != nullptr) select(skips, not_a_number, value).store_unaligned(row + at.column);
    if (step >= plan_.burn_in) at.add(sums, 0, select(skips, 0.0, value));
    if (step >= plan_.burn_in && !skipped.empty()) at.add(slot.skips.block(), 0, skips_at(at.column));
    if (doubts.empty()) return;
    const Pack doubt =
        slot.traits.cumulative ? max(at.load(slot.doubt.block(), 0), at.load(doubts, 0)) : at.load(doubts, 0);
    at.store(slot.doubt.block(), 0, doubt);
    if (step >= plan_.burn_in) at.add(slot.doubt_sums.block(), 0, doubt);
  });
  slot.breakdowns.check(step, latest, padded(episodes_));
  ++slot.scored;
  if (step >= plan_.burn_in) ++slot.averaged;
  if (row != nullptr) slot.steps.push_back(step);
}

void Scorer::finish(int first_episode, std::span<Scores> scores, Outcome& outcome) {
  for (int e = 0; e < episodes_; ++e) {
    const double step = std::min(truth_.step(e), belief_.step(e));
    if (step == infinity) continue;
    const bool is_own = plan_.belief == Scored::filtered;
    const std::string what = truth_.step(e) == step ? "the true state"
                             : is_own               ? "the filter's belief"
                                                    : "the referee's belief";
    if (truth_.step(e) > step || is_own)
      outcome.note_failure(what + " is not finite", {1, first_episode + e, static_cast<int>(step)});
  }
  for (std::size_t m = 0; m < slots_.size(); ++m) reduce(slots_[m], first_episode, scores[m], outcome);
}

/// Of some of the scores from the burn-in on.
double Scorer::quantile_of(const Slot& slot, int episode, int from, int until) {
  ordered_.clear();
  for (std::size_t k = slot.scored - slot.averaged + from; from++ < until; ++k)
    ordered_.push_back(slot.history[k * episodes_ + episode]);
  std::erase_if(ordered_, [](double score) { return std::isnan(score); });
  return quantile_in(ordered_, *slot.traits.quantile, Between::linear);
}

double Scorer::over_time(const Slot& slot, int episode) {
  return slot.traits.quantile
             ? quantile_of(slot, episode, 0, slot.averaged)
             : slot.sums.block()(0, episode) / (slot.averaged - slot.skips.block()(0, episode));
}

void Scorer::reduce(const Slot& slot, int first_episode, Scores& scores, Outcome& outcome) {
  const Block valid = valid_.shape(1, episodes_);
  const Breakdowns& own = slot.breakdowns;
  const int averaged = slot.averaged;
  if (averaged == 0 && !slot.traits.intermittent)
    outcome.note_failure(slot.name + " has no truth from burn_in on",
                         {episodes_, first_episode, plan_.burn_in});
  for (int e = 0; e < episodes_; ++e) {
    const bool intact = std::min(truth_.step(e), belief_.step(e)) == infinity,
               is_unscored = slot.traits.intermittent && slot.skips.block()(0, e) == averaged,
               ok = intact && own.step(e) == infinity && slot.scored > 0 && !is_unscored;
    if (intact && is_unscored)
      outcome.note_failure(slot.name + " has no step to score from burn_in on",
                           {1, first_episode + e, plan_.burn_in});
    if (intact && own.step(e) < infinity)
      outcome.note_failure(slot.name + " is not finite",
                           {1, first_episode + e, static_cast<int>(own.step(e))});
    valid(0, e) = ok ? 1 : 0;
    const auto reported = [&](double score) { return slot.traits.root ? std::sqrt(score) : score; };
    scores.final.push_back(ok ? reported(slot.latest.block()(0, e)) : not_a_number);
    scores.time.push_back(ok && averaged > 0 ? reported(over_time(slot, e)) : not_a_number);
    if (!ok) continue;
    scores.final_doubt += slot.doubt.block()(0, e);
    scores.time_doubt += slot.doubt_sums.block()(0, e) / std::max(averaged, 1);
    if (slot.traits.needs_referee ? unresolved_[e] || referee_unresolved_[e]
                                  : slot.traits.of_belief && unresolved_[e])
      ++scores.unresolved;
  }
  if (!block_edges_.empty() && valid(0, 0) > 0) add_blocks(slot, scores.blocks);
  if (plan_.per_step) add_steps(slot, scores.steps);
}

void Scorer::add_blocks(const Slot& slot, std::vector<Tally>& blocks) {
  std::vector<std::pair<std::size_t, double>> shares;  // of the blocks that have scores
  Mark last{0, 0};
  for (std::size_t b = 0; b < slot.marks.size(); last = slot.marks[b++]) {
    const auto [total, averaged] = slot.marks[b];
    if (slot.traits.cumulative) {
      shares.emplace_back(b, total - last.total);
    } else if (averaged > last.averaged) {
      shares.emplace_back(b, slot.traits.quantile ? quantile_of(slot, 0, last.averaged, averaged)
                                                  : (total - last.total) / slot.averaged);
    }
  }
  const double scale = slot.traits.quantile ? 1 : static_cast<double>(shares.size());
  blocks.resize(std::max(blocks.size(), first_block_ + slot.marks.size()));
  for (const auto& [b, share] : shares) blocks[first_block_ + b].merge({1, scale * share, 0});
}

void Scorer::add_steps(const Slot& slot, std::vector<Tally>& steps) const {
  const ConstBlock valid = valid_.block();
  steps.resize(plan_.steps + 1);
  for (std::size_t k = 0; k < slot.steps.size(); ++k) {
    const double* row = &slot.history[k * episodes_];
    const auto sum = [&](auto term) {
      return sum_columns(episodes_, [&](int c) {
        const Pack score = Pack::load_unaligned(row + c);
        return select(Cursor{c}.load(valid, 0) > 0.0 && is_number(score), term(score), 0.0);
      });
    };
    const double count = sum([](Pack) { return Pack(1.0); }),
                 mean = sum([](Pack score) { return score; }) / count;
    steps[slot.steps[k]].merge({count, mean, sum([&](Pack score) { return square(score - mean); })});
  }
}

}  // namespace filterbench::host
