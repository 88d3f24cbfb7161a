#include "flow.hpp"

#include "formula_map.hpp"
#include "roots.hpp"
#include "rotations.hpp"

namespace filterbench::equations {
namespace {

/// Of the errors as estimated, which are those of order 4. The solution, of order 5, has about as much or
/// less. With a looser one, the pair would understate the error of a long step of growth.
constexpr double flow_tolerance = 1e-5;

/// With rotations, the solution ends as `finish(rows)` makes it.
std::unique_ptr<const Ode> ode_of(Sde& sde, const Expressions& rates, const std::vector<WatchedRows>& watched,
                                  std::vector<double> starts, auto finish) {
  const auto rows = static_cast<int>(rates.size());
  return std::make_unique<Ode>(
      sde.integrator_of(rates, flow_tolerance, watched), rows, std::move(starts),
      sde.space.is_curved() ? sde.map_of(finish(sde.graph.inputs(Source::state, rows)), rows) : nullptr);
}

/// The equations of the state and of one deviation from it, to which those of a matrix are then added.
///
/// The state may rest at a fixed point while the matrix changes fast. Most of the matrix's own entries start
/// as high powers of time, and have no scale for their errors. The deviation has, and shows the same rates.
class Linearisation {
 public:
  /// The matrix has `entries` rows, and changes `speed` times as fast as a deviation would.
  Linearisation(const Sde& original, int entries, double speed) : sde(original), rates(sde.rates()) {
    const int n = sde.states(), first = static_cast<int>(rates.size());
    const Expressions jacobian = jacobian_of(sde.graph, without_even_roots(sde.graph, sde.drift), n);
    slopes_.resize(n);
    for (int entry = 0; entry < n * n; ++entry) {
      if (!is_zero(jacobian[entry])) slopes_[entry / n].emplace_back(entry % n, jacobian[entry]);
    }
    const Expressions rows = sde.graph.inputs(Source::state, first + n + entries);
    matrix.assign(rows.end() - entries, rows.end());
    starts.resize(first - n);
    for (int i = 0; i < n; ++i) {
      rates.push_back(speed * slope_along(i, [&](int j) { return rows[first + j]; }));
      starts.push_back(sde.sizes[i] * (1.5 + std::sin(i * i + 1.0)));  // uneven, so as to be no eigenvector
    }
    for (const WatchedRows& states : sde.watched_states(flow_tolerance))
      watched.push_back(
          {first + states.first, states.count, flow_tolerance * sde.sizes[states.first], flow_tolerance});
  }

  /// Row i of A times the vector whose entries are `entry(j)`.
  Expression slope_along(int i, auto entry) {
    Expression total = sde.graph.constant(0);
    for (const auto& [j, slope] : slopes_[i]) total = total + slope * entry(j);
    return total;
  }

  /// With rotations, the solution's matrix becomes `finished()`.
  std::unique_ptr<const Ode> ode(auto finished) {
    return ode_of(sde, rates, watched, starts, [&](Expressions rows) {
      std::ranges::copy(finished(), rows.end() - std::ssize(matrix));
      return shortened(sde.space, rows);
    });
  }

  Sde sde;
  Expressions rates, matrix;
  std::vector<double> starts;
  std::vector<WatchedRows> watched;

 private:
  std::vector<SparseVector> slopes_;
};

std::unique_ptr<const Ode> ode_of_state(Sde sde) {
  return ode_of(sde, sde.rates(), {}, {},
                [&](const Expressions& rows) { return shortened(sde.space, rows); });
}

std::unique_ptr<const Ode> ode_of_jacobian(const Sde& sde) {
  const int n = sde.states();
  Linearisation system(sde, n * n, 1);
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < n; ++k) {
      system.rates.push_back(system.slope_along(i, [&](int j) { return system.matrix[j * n + k]; }));
      system.starts.push_back(i == k ? 1 : 0);
    }
  }
  return system.ode([&] {
    Graph& graph = system.sde.graph;
    const Expressions shortening =
        jacobian_of(graph, shortened(sde.space, graph.inputs(Source::state, n)), n);
    Expressions product(system.matrix.size(), graph.constant(0));
    for (int entry = 0; entry < n * n; ++entry) {
      for (int k = 0; k < n && !is_zero(shortening[entry]); ++k)
        product[entry / n * n + k] =
            product[entry / n * n + k] + shortening[entry] * system.matrix[entry % n * n + k];
    }
    return product;
  });
}

/// J C J' as a packed triangle, where J is `jacobian(v)` on each rotation v among the states.
Expressions turned(const Space& states, const FormulaCovariance& covariance, auto jacobian) {
  const int n = states.size();
  const Expressions x = covariance.values[0].graph->inputs(Source::state, n);
  Expressions dense, packed;
  for (int entry = 0; entry < n * n; ++entry) dense.push_back(covariance(entry / n, entry % n));
  for (const int first : states.rotations) {
    const auto factor = jacobian(three_of(x, first));
    for (int k = 0; k < n; ++k) factor.apply(&dense[first * n + k], n);
    for (int k = 0; k < n; ++k) factor.apply(&dense[k * n + first], 1);
  }
  for_each_entry(n, Entries::all, [&](int, int i, int j) { packed.push_back(dense[i * n + j]); });
  return packed;
}

std::unique_ptr<const Ode> ode_of_covariance(const Sde& sde, bool depends_on_state) {
  const int n = sde.states();
  Linearisation system(sde, triangle(n), 2);
  if (!depends_on_state) std::fill_n(system.rates.begin(), n, system.sde.graph.constant(0));
  const FormulaCovariance p{n, Entries::all, system.matrix};
  const Expressions intensity = turned(sde.space, system.sde.intensity, inverse_right_jacobian<Expression>);
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k <= i; ++k) {
      system.rates.push_back(system.slope_along(i, [&](int j) { return p(j, k); }) +
                             system.slope_along(k, [&](int j) { return p(j, i); }) + intensity[lower(i, k)]);
    }
    const bool is_driven = !is_zero(system.sde.intensity(i, i));
    system.watched.push_back({static_cast<int>(system.rates.size()) - 1, 1, square(1e-9 * sde.sizes[i]),
                              flow_tolerance, infinity, is_driven});
  }
  return system.ode([&] { return turned(sde.space, p, right_jacobian<Expression>); });
}

}  // namespace

Block Ode::integrate(const Step& step, ConstBlock x, Integrator::Trail* trail) const {
  thread_local Buffer storage;
  const Block y = storage.shape(rows_, x.columns);
  copy(x, y);
  for (int i = 0; i < rows_ - x.rows; ++i)
    fill(y.row_range(x.rows + i, 1), i < std::ssize(starts_) ? starts_[i] : 0);
  integrator_.advance(step, y, {.trail = trail});
  return y;
}

void Ode::solve(const Step& step, ConstBlock x, Block first, Block last) const {
  for_each_tile(step, rows_, x.columns, [&](int column, int count) {
    Block y = integrate(step, x.column_range(column, count), nullptr);
    if (finish_) {
      thread_local Buffer finished;
      finish_->evaluate(step, y, finished.shape(rows_, count), {});
      y = finished.block();
    }
    if (!first.empty()) copy(y.row_range(0, first.rows), first.column_range(column, count));
    if (!last.empty()) copy(y.row_range(rows_ - last.rows, last.rows), last.column_range(column, count));
  });
}

void Ode::pull_back(const Step& step, ConstBlock x, Block first, Block last) const {
  Integrator::Trail trail;
  Buffer end, finished(finish_ ? rows_ : 0, x.columns);
  end.assign(integrate(step, x, &trail));
  const Block y = end.tracked(), result = finish_ ? finished.tracked() : y;
  copy(first.adjoints(), result.adjoints());
  copy(last.adjoints(), result.adjoints().row_range(rows_ - last.rows, last.rows));
  if (finish_) finish_->pull_back(step, y, result, {});
  integrator_.pull_back(step, trail, y.adjoints());
  add_to_adjoints(y.adjoints(), x);
}

Flow::Flow(const std::shared_ptr<const Sde>& sde)
    : sde_(sde),
      plain_([sde] { return ode_of_state(*sde); }),
      linearised_([sde] { return ode_of_jacobian(*sde); }) {}

PathCovariance::PathCovariance(const std::shared_ptr<const Sde>& sde, bool depends_on_state)
    : sde_(sde), ode_([=] { return ode_of_covariance(*sde, depends_on_state); }) {}

std::string PathCovariance::formula(int output) const {
  int state = 0;
  while (triangle(state + 1) <= output) ++state;
  return sde_->intensity.texts[sde_->intensity.place(state, state)].text() +
         " is undefined or negative, or " + sde_->path_of(state);
}

}  // namespace filterbench::equations
