#include "formula_covariance.hpp"

namespace filterbench::equations {
namespace {

/// With the layout `entries`, and each value and its text from `entry(i, j)`.
FormulaCovariance tabulate(int rows, Entries entries, auto entry) {
  FormulaCovariance result{rows, entries};
  for_each_entry(rows, entries, [&](int, int i, int j) {
    auto [value, text] = entry(i, j);
    result.values.push_back(value);
    result.texts.push_back(std::move(text));
  });
  return result;
}

Expression undefined_where(Expression condition, Expression value) {
  return select(condition, value.graph->constant(not_a_number), value);
}

/// The same factors as `factorise` gives, with no formula for what is 0.
Expressions factors_of(int n, Expressions matrix) {
  const Expression zero = matrix[0].graph->constant(0);
  for (int j = 0; j < n; ++j) {
    Expression& pivot = matrix[lower(j, j)];
    if (j > 0) pivot = select(pivot < 0.0, zero, pivot);
    const Expression inverse = select(0.0 < pivot, 1.0 / pivot, zero);
    for (int i = n - 1; i > j; --i) {
      const Expression ratio = matrix[lower(i, j)] * inverse;
      for (int k = j + 1; k <= i && !is_zero(ratio); ++k)
        matrix[lower(i, k)] = matrix[lower(i, k)] - ratio * matrix[lower(k, j)];
      matrix[lower(i, j)] = ratio;
    }
  }
  return matrix;
}

/// Of constants, without filling the graph with the n^3 numbers on the way.
Expressions constant_factors_of(int n, Expressions matrix) {
  std::vector<double> numbers;
  for (const Expression& entry : matrix) numbers.push_back(*entry.constant());
  factorise(n, numbers);
  for (std::size_t i = 0; i < numbers.size(); ++i) matrix[i] = matrix[i].graph->constant(numbers[i]);
  return matrix;
}

}  // namespace

Covariance FormulaCovariance::numbers(ConstBlock block) const {
  Covariance result = Covariance::diagonal(std::vector<double>(rows));
  for_each_entry(rows, entries, [&](int row, int i, int j) { result(i, j) = result(j, i) = block(row, 0); });
  return result;
}

FormulaCovariance FormulaCovariance::compact() const {
  for (int i = 0; i < rows && entries == Entries::all; ++i) {
    for (int j = 0; j < i; ++j) {
      if (!equations::is_zero((*this)(i, j))) return *this;
    }
  }
  return tabulate(rows, Entries::variances,
                  [&](int i, int j) { return std::pair((*this)(i, j), texts[place(i, j)]); });
}

FormulaCovariance FormulaCovariance::checked() const {
  return tabulate(rows, entries, [&](int i, int j) {
    const Expression value = (*this)(i, j);
    const Quotation& text = texts[place(i, j)];
    if (i == j) return std::pair(checked_variance(value), as_variance(text));

    const Expression is_beyond = 1.001 * (*this)(i, i) * (*this)(j, j) + 1e-300 < value * value;
    return std::pair(equations::is_zero(value) ? value : undefined_where(is_beyond, value),
                     text.followed_by(", which must not make a correlation beyond 1,"));
  });
}

std::vector<SparseVector> FormulaCovariance::root() const {
  const bool is_dense = entries == Entries::all;
  const Expressions factors = !is_dense              ? values
                              : read_by(values) == 0 ? constant_factors_of(rows, values)
                                                     : factors_of(rows, values);
  std::vector<SparseVector> columns;
  for (int j = 0; j < rows; ++j) {
    const Expression deviation = standard_deviation(factors[place(j, j)]);
    if (equations::is_zero(deviation)) continue;
    SparseVector& column = columns.emplace_back(SparseVector{{j, deviation}});
    for (int i = j + 1; is_dense && i < rows; ++i) {
      if (!equations::is_zero(factors[lower(i, j)])) column.emplace_back(i, factors[lower(i, j)] * deviation);
    }
  }
  return columns;
}

FormulaCovariance operator+(const FormulaCovariance& a, const FormulaCovariance& b) {
  return tabulate(a.rows, std::max(a.entries, b.entries), [&](int i, int j) {
    const FormulaCovariance& suspect =
        !equations::is_zero(a(i, j)) && a(i, j).reads() >= b(i, j).reads() ? a : b;
    return std::pair(a(i, j) + b(i, j), suspect.texts[suspect.place(i, j)]);
  });
}

Expression checked_variance(Expression variance) { return undefined_where(variance < 0.0, variance); }

Quotation as_variance(const Quotation& typed) { return typed.followed_by(", a variance, is negative or"); }

}  // namespace filterbench::equations
