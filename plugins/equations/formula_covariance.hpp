// A covariance whose entries are formulas.
#pragma once

#include "filterbench/algebra/small.hpp"
#include "quotation.hpp"
#include "structure.hpp"

namespace filterbench::equations {

/// Some coordinates, each with a formula. The others are 0.
using SparseVector = std::vector<std::pair<int, Expression>>;

struct FormulaCovariance {
  int rows = 0;
  Entries entries = Entries::variances;
  Expressions values{};
  Quotations texts{};  ///< what each value comes from, for messages

  static FormulaCovariance zero(Graph& graph, int rows) {
    return {rows, Entries::variances, Expressions(rows, graph.constant(0)), Quotations(rows)};
  }

  /// The place of entry (i, j) among the values.
  [[nodiscard]] int place(int i, int j) const {
    return entries == Entries::all ? lower(std::max(i, j), std::min(i, j)) : i;
  }
  Expression operator()(int i, int j) const {
    return entries == Entries::all || i == j ? values[place(i, j)] : values[0].graph->constant(0);
  }

  [[nodiscard]] bool is_zero() const { return std::ranges::all_of(values, equations::is_zero); }
  /// The numbers in the first column of a block that holds the values.
  [[nodiscard]] Covariance numbers(ConstBlock block) const;

  /// The same, with only its variances if the rest is 0.
  [[nodiscard]] FormulaCovariance compact() const;
  /// The same, but NaN where a variance is negative or a correlation beyond 1, so that a run fails and says
  /// why.
  [[nodiscard]] FormulaCovariance checked() const;
  /// The columns, other than those that are 0, of a G whose G G' is this. Negative pivots count as 0.
  [[nodiscard]] std::vector<SparseVector> root() const;
};

FormulaCovariance operator+(const FormulaCovariance& a, const FormulaCovariance& b);

/// With a finite slope at 0, where there is no noise to scale.
inline Expression standard_deviation(Expression variance) {
  return select(binary(Op::equal, variance, 0.0), variance.graph->constant(0), sqrt(variance));
}

/// NaN where it is negative.
Expression checked_variance(Expression variance);
/// How a message that says "has no finite value" should name it.
Quotation as_variance(const Quotation& typed);

}  // namespace filterbench::equations
