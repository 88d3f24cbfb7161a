#include "reduction.hpp"

#include <tuple>
#include <utility>

#include "filterbench/belief/weights.hpp"

namespace filterbench {
namespace {

/// The Gaussian with the moments of two components, of which `light` is the lighter.
template <class At>
auto merge(auto n, At at, const Mixture& heavy, At light_at, const Mixture& light, const Space& states) {
  using T = NumberOf<At>;
  auto mean = load_rows(at, heavy.means(), n), gap = load_rows(light_at, light.means(), n);
  auto factors = load_rows(at, heavy.factors(), triangle(n)),
       other = load_rows(light_at, light.factors(), triangle(n));
  const T odds = exp(light_at.load(light.log_weights(), 0) - at.load(heavy.log_weights(), 0)),
          share = odds / (1.0 + odds);
  multiply_out(n, factors);
  multiply_out(n, other);
  states.subtract(n, gap, mean);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j)
      factors[lower(i, j)] +=
          share * (other[lower(i, j)] - factors[lower(i, j)] + (1.0 - share) * gap[i] * gap[j]);
  }
  for (int i = 0; i < n; ++i) gap[i] *= share;
  states.add(n, mean, gap);
  factorise(n, factors);
  return std::tuple(odds, std::move(mean), std::move(factors));
}

template <Pass pass>
void merge_pairs(const Mixture& heavy, const Mixture& light, const Space& states, const Mixture& merged) {
  with_size<pass == forward ? 2 : 0>(heavy.dimension, [&](auto n) {
    sweep<pass>(heavy.width, [&](auto at) {
      const auto [odds, mean, factors] = merge(n, at, heavy, at, light, states);
      at.store(merged.log_weights(), 0, at.load(heavy.log_weights(), 0) + log(1.0 + odds));
      store_rows(at, merged.means(), n, mean);
      store_rows(at, merged.factors(), triangle(n), factors);
    });
  });
}

/// Tracks, for each episode, the column with the lowest of the values offered. The first wins a tie.
struct Lowest {
  Block rows;

  Lowest(Buffer& storage, int width) : rows(storage.shape(3, width)) {
    fill(rows, 0);
    fill(rows.row_range(0, 1), infinity);
  }

  void offer(Cursor at, Cursor episode, Mask eligible, Pack value) const {
    const Pack offers = episode.load(rows, 2);
    const Mask wins = eligible && (value < episode.load(rows, 0) || offers == 0.0);
    episode.store(rows, 0, select(wins, value, episode.load(rows, 0)));
    episode.store(rows, 1, select(wins, Pack::columns(at.column), episode.load(rows, 1)));
    episode.store(rows, 2, offers + select(eligible, 1.0, 0.0));
  }

  [[nodiscard]] int column(int episode) const { return static_cast<int>(rows(1, episode)); }
  [[nodiscard]] double offers(int episode) const { return rows(2, episode); }
};

void set_columns(const Selection& columns, Block block, double value) {
  for (int row = 0; row < block.rows; ++row) {
    for (const int column : columns.sources) {
      if (column != Selection::none) block(row, column) = value;
    }
  }
}

}  // namespace

bool Reduction::choose_lightest(int budget, Selection& light) {
  const Lowest lightest(tallies_, work_.width);
  sweep(work_.components(), work_.width, [&](Cursor at, Cursor episode) {
    const Pack log_weight = at.load(work_.log_weights(), 0);
    lightest.offer(at, episode, log_weight > -infinity, log_weight);
  });
  light.sources.resize(work_.width);
  for (int e = 0; e < work_.width; ++e)
    light.sources[e] = lightest.offers(e) > budget ? lightest.column(e) : Selection::none;
  return std::ranges::max(light.sources) != Selection::none;
}

void Reduction::choose_partners(const Mixture& light, const Selection& lights, Selection& partner) {
  const Lowest cheapest(tallies_, work_.width);
  with_size<2>(work_.dimension, [&](auto n) {
    sweep(work_.components(), work_.width, [&](Cursor at, Cursor episode) {
      const Pack log_weight = at.load(work_.log_weights(), 0);
      if (!any(log_weight > -infinity)) return;
      const auto [odds, mean, factors] = merge(n, at, work_, episode, light, states_);
      Pack growth = 1.0, light_growth = 1.0;  // of the determinant
      for (int i = 0; i < n; ++i) {
        growth *= (factors[lower(i, i)] + 1e-300) / (at.load(work_.factors(), lower(i, i)) + 1e-300);
        light_growth *=
            (factors[lower(i, i)] + 1e-300) / (episode.load(light.factors(), lower(i, i)) + 1e-300);
      }
      // Runnalls's bound, over the lightest's weight.
      cheapest.offer(at, episode, log_weight > -infinity, log(growth) / odds + log(light_growth));
    });
  });
  partner = lights;
  for (int e = 0; e < work_.width; ++e) {
    if (lights.sources[e] != Selection::none) partner.sources[e] = cheapest.column(e);
  }
}

void Reduction::plan(const Mixture& before, int budget) {
  const int rows = before.data.rows, width = before.width;
  work_ = {work_storage_.assign(before.data), before.dimension, width};
  const Block heaviest = log_total_.shape(1, width), log_weights = work_.log_weights();
  fill(heaviest, -infinity);
  sweep(work_.components(), width, [&](Cursor at, Cursor episode) {
    episode.store(heaviest, 0, max(episode.load(heaviest, 0), at.load(log_weights, 0)));
  });
  sweep(work_.components(), width, [&](Cursor at, Cursor episode) {
    at.store(log_weights, 0,
             select(at.load(log_weights, 0) < episode.load(heaviest, 0) + log_prune_, -infinity,
                    at.load(log_weights, 0)));
  });

  for (rounds_used_ = 0;; ++rounds_used_) {
    if (rounds_used_ == rounds_.size()) rounds_.emplace_back();
    Round& round = rounds_[rounds_used_];
    if (!choose_lightest(budget, round.light)) break;
    round.light.gather(work_, round.light_storage.shape(rows, width));
    set_columns(round.light, log_weights, -infinity);
    choose_partners(single(round.light_storage.block()), round.light, round.partner);
    round.partner.gather(work_, round.partner_storage.shape(rows, width));
    merge_pairs<forward>(single(round.partner_storage.block()), single(round.light_storage.block()), states_,
                         single(merged_.shape(rows, width)));
    set_columns(round.partner, work_.data, 0);
    round.partner.scatter(merged_.block(), work_.data);
  }

  survivors_.sources.assign(budget * width, Selection::none);
  for (int e = 0; e < width; ++e) {
    for (int column = e, slot = e; column < log_weights.columns; column += width) {
      if (log_weights(0, column) > -infinity) survivors_.sources[std::exchange(slot, slot + width)] = column;
    }
  }
}

void Reduction::apply(const Mixture& before, const Mixture& after) {
  plan(before, after.components());
  survivors_.gather(work_, after.data);
  // An unused component goes where the first is, because the model is still evaluated at its mean.
  sweep(after.components(), after.width, [&](Cursor at, Cursor episode) {
    const Mask used = at.load(after.log_weights(), 0) > -infinity;
    for (int row = 1; row < after.data.rows; ++row)
      at.store(after.data, row, select(used, at.load(after.data, row), episode.load(after.data, row)));
  });
  normalise(after, log_total_.block());
}

void Reduction::pull_back(const Mixture& before, const Mixture& after) {
  plan(before, after.components());
  pull_back_normalise(after);
  const Block adjoints = work_storage_.tracked().adjoints();
  survivors_.scatter(after.data.adjoints(), adjoints);
  for (std::size_t r = rounds_used_; r-- > 0;) {
    Round& round = rounds_[r];
    const Block merged = merged_.tracked(), light = round.light_storage.tracked(),
                partner = round.partner_storage.tracked();
    round.partner.gather(adjoints, merged.adjoints());
    set_columns(round.partner, adjoints, 0);
    merge_pairs<backward>(single(partner), single(light), states_, single(merged));
    round.partner.scatter(partner.adjoints(), adjoints);
    round.light.scatter(light.adjoints(), adjoints);
  }
  add_to_adjoints(adjoints, before.data);
}

}  // namespace filterbench
