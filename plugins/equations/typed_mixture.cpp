#include "typed_mixture.hpp"

namespace filterbench::equations {
namespace {

constexpr Sources of_interval = sources(Source::interval);

Expressions read_matrix(FormulaReader& reader, const Formula& matrix, const Coordinates& coordinates,
                        Sources allowed) {
  const int n = coordinates.size();
  if (matrix.form == Formula::single && n == 1) return {reader.number(matrix, allowed)};
  const auto is_list = [](const Formula& row) { return row.form == Formula::list; };
  reader.arguments.require(is_list(matrix) && std::ranges::all_of(matrix.parts, is_list), matrix.place,
                           R"(must be a matrix, a list of rows such as [[1, 0], [0, 1]]; for independent )" +
                               coordinates.noun + R"(s write {"diagonal": ...})");
  const auto require_size = [&](const Formula& list, const char* things) {
    if (std::ssize(list.parts) == n) return;
    reader.arguments.require(false, list.place,
                             "has " + std::to_string(list.parts.size()) + things + " but needs " +
                                 std::to_string(n) + ", one for each " + coordinates.noun);
  };
  require_size(matrix, " rows");
  Expressions entries;
  for (const Formula& row : matrix.parts) {
    require_size(row, " entries");
    for (const Formula& entry : row.parts) entries.push_back(reader.number(entry, allowed));
  }
  return entries;
}

/// Two spellings of one formula are different nodes, so they are compared at a point that is nothing special.
void check_symmetry(FormulaReader& reader, const Expressions& matrix, int n, const std::string& place) {
  Graph& graph = reader.graph;
  Expressions inputs, point;
  for (const int id : graph.ancestors(matrix)) {
    if (graph[id].op != Op::input) continue;
    inputs.push_back({&graph, id});
    point.push_back(graph.constant(0.6 + 0.3 * std::sin(id)));
  }
  const Expressions values = graph.substitute(matrix, inputs, point);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < i; ++j) {
      const double below = *values[i * n + j].constant(), above = *values[j * n + i].constant();
      if (((matrix[i * n + j].reads() | matrix[j * n + i].reads()) & ~of_interval) != 0 &&
          std::abs(below - above) > 1e-4 * (std::abs(below) + std::abs(above)))
        return reader.arguments.check(false, place, "is not a covariance: it is not symmetric");
    }
  }
}

/// NaN where an entry depends on more than the interval.
std::vector<double> usual_or_open(FormulaReader& reader, const Expressions& entries, const Formula& formula) {
  std::vector<double> values = reader.usual_values(entries);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if ((entries[i].reads() & ~of_interval) != 0) {
      values[i] = not_a_number;
    } else if (!std::isfinite(values[i])) {
      reader.arguments.require(false, formula.place, "is not a finite number");
    }
  }
  return values;
}

std::vector<double> zero_where_open(std::vector<double> values) {
  std::ranges::replace_if(values, [](double value) { return std::isnan(value); }, 0);
  return values;
}

/// Keeps what can be judged without the open entries: the variances, and the rows that have none.
Covariance without_open_rows(const std::vector<double>& values, int n) {
  std::vector<bool> is_open(n);
  for (int i = 0; i < n * n; ++i) {
    if (std::isnan(values[i])) is_open[i / n] = is_open[i % n] = true;
  }
  Matrix matrix(n, n);
  matrix.values = zero_where_open(values);
  for (int i = 0; i < n * n; ++i) {
    if (i / n != i % n && (is_open[i / n] || is_open[i % n])) matrix.values[i] = 0;
  }
  return matrix;
}

/// Makes the formulas symmetric, and scales them as their usual values were scaled in the repair.
void carry_over_repair(const Covariance& given, const Covariance& repaired, Expressions& matrix) {
  const int n = given.rows;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < i; ++j) {
      Expression &below = matrix[i * n + j], &above = matrix[j * n + i];
      if (below.id != above.id) below = 0.5 * (below + above);
      if (const double usual = 0.5 * (given(i, j) + given(j, i)); usual != 0)
        below = repaired(i, j) / usual * below;
      above = below;
    }
  }
}

}  // namespace

Expressions TypedMixture::entries() const {
  Expressions all;
  for (const TypedTerm& term : terms) {
    all.push_back(term.weight);
    all.insert(all.end(), term.mean.begin(), term.mean.end());
    all.insert(all.end(), term.covariance.begin(), term.covariance.end());
  }
  return all;
}

TypedMixture read_mixture(FormulaReader& reader, const std::string& parameter, const Coordinates& coordinates,
                          const Entrywise& how) {
  const int n = coordinates.size();
  TypedMixture mixture;
  Gaussians given;
  for (const auto& [weight, mean, covariance, is_diagonal] : reader.arguments.formula_mixture(parameter)) {
    const TypedTerm term{reader.number(weight, how.allowed & of_interval),
                         reader.read(mean, coordinates, how),
                         is_diagonal ? reader.read(covariance, coordinates, {how.allowed})
                                     : read_matrix(reader, covariance, coordinates, how.allowed),
                         is_diagonal};
    reader.arguments.stop_at_faults();
    if (!is_diagonal) check_symmetry(reader, term.covariance, n, covariance.place);
    const std::vector<double> values = usual_or_open(reader, term.covariance, covariance);
    given.push_back(
        {usual_or_open(reader, {term.weight}, weight)[0],
         zero_where_open(usual_or_open(reader, term.mean, mean)),
         is_diagonal ? Covariance::diagonal(zero_where_open(values)) : without_open_rows(values, n)});
    mixture.terms.push_back(term);
  }
  mixture.usual = reader.arguments.checked_mixture(parameter, given);
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!mixture.terms[i].is_diagonal)
      carry_over_repair(given[i].covariance, mixture.usual[i].covariance, mixture.terms[i].covariance);
  }
  return mixture;
}

}  // namespace filterbench::equations
