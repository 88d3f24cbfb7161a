// Draws from a Gaussian mixture, a column at a time.
#pragma once

#include "filterbench/random.hpp"
#include "filterbench/system.hpp"
#include "filterbench/term.hpp"

namespace filterbench {

class Sampler {
 public:
  /// Adds an independent draw to each column of `x`.
  void add(std::span<const Term> terms, Random& random, Block x) {
    if (terms.size() == 1 && are_zero(terms[0].pivots) && are_zero(terms[0].mean)) return;
    draw_standard(terms.size(), random, x);
    for_each_term(terms, [&](const Term& term, auto where_chosen) { add_term(term, x, where_chosen); });
  }

  template <Pass pass = forward>
  void add(std::span<const VaryingTerm> terms, Random& random, Block x) {
    draw_standard(terms.size(), random, x);
    for_each_term(terms, [&](const VaryingTerm& term, auto where_chosen) {
      sweep<pass>(x.columns, [&](auto at) {
        auto draws = small<NumberOf<decltype(at)>>(Size<dynamic>{x.rows});
        for (int i = 0; i < x.rows; ++i) {
          draws[i] = deviation_of(term.pivot(at, i)) * at.constant(normal_.block(), i);
          auto total = draws[i] + term.mean[i];
          for (int j = 0; j < i && !term.is_diagonal(); ++j) total += term.ratio(at, i, j) * draws[j];
          at.add(x, i, total * where_chosen(Cursor{at.column}, 1.0));
        }
      });
    });
  }

  void draw_prior(const Description& system, Random& random, Block x) {
    if (system.uniform_prior) {
      random.uniform(x);
      return sweep(x.columns,
                   [&](Cursor at) { at.store(x, 0, at.load(x, 0) * system.states.periods[0].length); });
    }
    const std::vector<Term> terms = terms_of(system.prior);
    fill(x, 0);
    add(terms, random, x);
    if (!system.states.is_curved()) return;
    Buffer means(x.rows, x.columns);
    for_each_term(std::span(terms), [&](const Term& term, auto where_chosen) {
      sweep(x.columns, [&](Cursor at) {
        for (int i = 0; i < x.rows; ++i) at.add(means.block(), i, where_chosen(at, term.mean[i]));
      });
    });
    system.states.from_chart(means.block(), x, x);
  }

 private:
  void draw_standard(std::size_t terms, Random& random, ConstBlock shape) {
    random.normal(normal_.shape(shape.rows, shape.columns));
    if (terms > 1) random.uniform(choice_.shape(1, shape.columns));
  }

  /// Calls `visit(term, where_chosen)`. `where_chosen(at, value)` is 0 in the columns that drew another term.
  template <class AnyTerm>
  void for_each_term(std::span<const AnyTerm> terms, auto visit) const {
    if (terms.size() == 1) return visit(terms[0], [](Cursor, Pack value) { return value; });
    const ConstBlock choice = choice_.block();
    double from = 0;
    for (const AnyTerm& term : terms) {
      const double to = &term == &terms.back() ? 1 : from + term.weight;
      visit(term, [&](Cursor at, Pack value) {
        return select(at.load(choice, 0) >= from && at.load(choice, 0) < to, value, 0.0);
      });
      from = to;
    }
  }

  void add_term(const Term& term, Block x, auto where_chosen) const {
    const ConstBlock normal = normal_.block();
    for (int i = 0; i < x.rows; ++i) {
      for (int j = term.is_diagonal() ? i : 0; j <= i; ++j) {
        if (j < i && !term.has_ratio(i, j)) continue;
        const double scale = (j < i ? term.ratio(i, j) : 1) * std::sqrt(term.pivots[j]);
        const double shift = j < i ? 0 : term.mean[i];
        sweep(x.columns,
              [&](Cursor at) { at.add(x, i, where_chosen(at, shift + scale * at.load(normal, j))); });
      }
    }
  }

  Buffer normal_, choice_;
};

}  // namespace filterbench
