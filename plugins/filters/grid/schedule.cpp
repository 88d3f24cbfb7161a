#include "schedule.hpp"

namespace filterbench::grid {
namespace {

/// The law of the sum of two independent noises.
Gaussians sum_of(const Gaussians& first, const Gaussians& second) {
  Gaussians sum;
  for (const Gaussian& a : first) {
    for (const Gaussian& b : second) {
      Gaussian& term = sum.emplace_back(a);
      term.weight *= b.weight;
      for (int i = 0; i < std::ssize(term.mean); ++i) {
        term.mean[i] += b.mean[i];
        for (int j = 0; j < std::ssize(term.mean); ++j) term.covariance(i, j) += b.covariance(i, j);
      }
    }
  }
  return sum;
}

}  // namespace

const std::vector<Substep>& Schedule::substeps(const Step& step, const Sheet& sheet) {
  const int n = sheet.lattice.dimension;
  if (const Disturbance* disturbance = system_.disturbance()) {
    substeps_ = disturbance->substeps(step, typical_points(sheet));
  } else {
    substeps_ = {{[this, &step](ConstBlock x, std::span<const double>, Block next) {
      system_.transition().evaluate(step, x, next, {});
    }}};
  }
  const CovarianceMap varying = system_.process_covariance();
  const bool depends_on_state = varying.map != nullptr && varying.depends_on_state;
  // That noise is of the state before the first substep, which the grid has forgotten by the second.
  if (depends_on_state && substeps_.size() > 1) substeps_.clear();
  if (substeps_.empty()) return substeps_;

  if (step.dt != constant_dt_) constant_ = system_.process_noise(constant_dt_ = step.dt);
  Substep& last = substeps_.back();
  last.noise = last.noise.empty() ? constant_ : sum_of(last.noise, constant_);
  if (depends_on_state) {
    add_noise_of_state(step, sheet, last);
  } else if (varying.map != nullptr) {
    const Block entries = entries_.shape(count_of(varying.entries, n), 1);
    varying.map->evaluate(step, sheet.nodes.block().column_range(0, 1), entries, {});
    Matrix covariance(n, n);
    for_each_entry(n, varying.entries,
                   [&](int row, int i, int j) { covariance(i, j) = covariance(j, i) = entries(row, 0); });
    last.noise = sum_of(last.noise, zero_mean(covariance));
  }
  for (Substep& substep : substeps_) {
    if (substep.noise.empty()) substep.noise = zero_mean(Covariance::scalar(n, 0));
  }
  return substeps_;
}

/// The nodes at even quantiles of the mass.
ConstBlock Schedule::typical_points(const Sheet& sheet) {
  constexpr int count = 64;
  const ConstBlock nodes = sheet.nodes.block(), weights = sheet.weights.block();
  const Block typical = typical_.shape(nodes.rows, count);
  double passed = weights(0, 0);
  for (int k = 0, node = 0; k < count; ++k) {
    while (passed < (k + 0.5) / count && node + 1 < nodes.columns) passed += weights(0, ++node);
    for (int i = 0; i < nodes.rows; ++i) typical(i, k) = nodes(i, node);
  }
  return typical;
}

/// The Cholesky factor of the noise at each column, as a packed triangle.
ConstBlock Schedule::factors_at(const Step& step, ConstBlock x) {
  const CovarianceMap varying = system_.process_covariance();
  const Block entries = entries_.shape(count_of(varying.entries, x.rows), x.columns);
  const Block factors = factors_.shape(triangle(x.rows), x.columns);
  varying.map->evaluate(step, x, entries, {});
  sweep(x.columns, [&](Cursor at) {
    const Pack first = sqrt(at.load(entries, 0));
    at.store(factors, 0, first);
    if (x.rows == 1) return;
    const Pack across = varying.entries == Entries::all ? at.load(entries, 1) * inverse_or_zero(first) : 0.0;
    const Pack variance = at.load(entries, entries.rows - 1), rest = variance - square(across);
    at.store(factors, 1, across);
    at.store(factors, 2, sqrt(select(rest < 1e-12 * variance, 0.0, rest)));
  });
  return factors;
}

/// As one more normal number for each column of the factor that is not 0 throughout.
void Schedule::add_noise_of_state(const Step& step, const Sheet& sheet, Substep& only) {
  const ConstBlock at_nodes = factors_at(step, sheet.nodes.block());
  std::vector<int> columns;
  for (int j = 0; j < sheet.lattice.dimension; ++j) {
    const double* pivots = at_nodes.row(lower(j, j));
    if (std::any_of(pivots, pivots + at_nodes.columns, [](double pivot) { return pivot != 0; }))
      columns.push_back(j);
  }
  only.move = [this, &step, columns, inner = only](ConstBlock x, std::span<const double> normals,
                                                   Block next) {
    inner.move(x, normals.first(inner.normals), next);
    const ConstBlock factors = factors_at(step, x);
    for (int k = inner.normals; const int j : columns) {
      for (int i = j; i < x.rows; ++i)
        sweep(x.columns, [&](Cursor at) { at.add(next, i, normals[k] * at.load(factors, lower(i, j))); });
      ++k;
    }
  };
  only.normals += static_cast<int>(columns.size());
}

}  // namespace filterbench::grid
