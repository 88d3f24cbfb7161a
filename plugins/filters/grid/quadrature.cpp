#include "quadrature.hpp"

#include <bit>

namespace filterbench::grid {
namespace {

/// At twice this, a noise that is narrow beside the density has an aliasing of 3e-4.
constexpr double widest_spacing = 0.75;
constexpr double tolerable_aliasing = 1e-3;
constexpr std::size_t largest_batch = 1 << 17;

}  // namespace

void Quadrature::start(const Sheet& source, const Substep& substep) {
  source_ = &source;
  substep_ = &substep;
  spacing_.fill(widest_spacing);
}

void Quadrature::for_each_node(unsigned odd_axes, auto visit) const {
  Normals normals{};
  const auto along = [&](this const auto& self, int axis, double nats) -> void {
    if (axis == substep_->normals || axis == Schedule::most_normals) return visit(normals, nats);
    const auto reach = static_cast<int>(std::sqrt(2 * std::max(0.0, covered_nats - nats)) / spacing_[axis]);
    const bool is_odd = ((odd_axes >> axis) & 1U) != 0;
    for (int i = (reach % 2 == 1) == is_odd ? -reach : 1 - reach; i <= reach; i += 2) {
      normals[axis] = i * spacing_[axis];
      self(axis + 1, nats + 0.5 * square(normals[axis]));
    }
  };
  along(0, 0);
}

/// That the rule moves, roughly.
double Quadrature::points() const {
  double count = source_->lattice.nodes();
  for (int axis = 0; axis < substep_->normals; ++axis)
    count *= 2 * std::sqrt(2 * covered_nats) / spacing_[axis];
  return count;
}

void Quadrature::move(const Normals& normals) {
  masses_.move(*substep_, std::span(normals).first(substep_->normals), *source_);
}

void Quadrature::collect(double weight) {
  const Points moved = masses_.points();
  for (int node = 0; node < moved.x.columns; ++node) {
    const double mass = weight * moved.weights(0, node);
    if (abs(mass) < negligible_mass) continue;
    kept_[0].push_back(mass);
    for (int i = 0; i < moved.x.rows; ++i) kept_[1 + i].push_back(moved.x(i, node));
  }
}

/// Takes all that has been collected.
Points Quadrature::collected() {
  const int n = source_->lattice.dimension;
  const Block all = batch_.shape(1 + n, static_cast<int>(kept_[0].size()));
  for (int row = 0; row <= n; ++row) {
    std::ranges::copy(kept_[row], all.row(row));
    kept_[row].clear();
  }
  return {all.row_range(1, n), all.row_range(0, 1), source_->lattice};
}

Extent Quadrature::extent() {
  // The cubature rule gives the centre and the shear.
  for (int point = 0; point < 2 * substep_->normals; ++point) {
    Normals normals{};
    normals[point / 2] = (point % 2 == 0 ? 1 : -1) * std::sqrt(substep_->normals);
    move(normals);
    collect(0.5 / substep_->normals);
  }
  Extent whole = extent_of(collected(), sheared(substep_->noise[0].covariance, 0));
  for (unsigned odd_axes = 0; odd_axes < classes(); ++odd_axes) {
    for_each_node(odd_axes, [&](const Normals& normals, double nats) {
      move(normals);
      const Extent part = with_bounds(masses_.points(), whole, covered_nats - nats);
      for (int axis = 0; axis < 2; ++axis) {
        whole.low[axis] = std::min(whole.low[axis], part.low[axis]);
        whole.high[axis] = std::max(whole.high[axis], part.high[axis]);
      }
    });
  }
  const Extent reach = extent_of(substep_->noise, whole.shear);
  for (int axis = 0; axis < source_->lattice.dimension; ++axis) {
    whole.widen(axis, 0.02 * whole.length(axis));
    whole.low[axis] += reach.low[axis];
    whole.high[axis] += reach.high[axis];
  }
  return whole;
}

double Quadrature::integrate(const Lattice& lattice, Block weights) {
  const Block sums = sums_.shape(static_cast<int>(classes()), lattice.nodes());
  fill(sums, 0);
  scattered_ = 0;
  for (unsigned odd_axes = 0; odd_axes < classes(); ++odd_axes) add_class(odd_axes, lattice);
  for (;;) {
    double aliasing = 0;
    int coarse = 0;
    for (unsigned axes = 1; axes < classes(); ++axes) {
      const double found = imbalance(axes);
      if (!(found > aliasing)) continue;
      aliasing = found;
      coarse = std::countr_zero(axes);
      for (int axis = coarse; axis < substep_->normals; ++axis) {
        if (((axes >> axis) & 1U) != 0 && spacing_[axis] > spacing_[coarse]) coarse = axis;
      }
    }
    if (aliasing < tolerable_aliasing || 2 * points() > most_points_) {
      return aliasing + scattered_ / add_up(weights);
    }

    // The nodes so far become the even ones.
    spacing_[coarse] /= 2;
    for (int odd = 0; odd < sums.rows; ++odd) {
      if (((odd >> coarse) & 1) == 0) continue;
      sweep(sums.columns, [&](Cursor at) { at.add(sums, odd - (1 << coarse), at.load(sums, odd)); });
      fill(sums.row_range(odd, 1), 0);
      add_class(odd, lattice);
    }
  }
}

/// Fills `weights` with the sum of the classes over its total, which it returns.
double Quadrature::add_up(Block weights) const {
  const ConstBlock sums = sums_.block();
  fill(weights, 0);
  const double total = sum_columns(sums.columns, [&](int column) {
    const Cursor at{column};
    for (int row = 0; row < sums.rows; ++row) at.add(weights, 0, at.load(sums, row));
    return at.load(weights, 0);
  });
  sweep(sums.columns, [&](Cursor at) { at.store(weights, 0, at.load(weights, 0) * (1 / total)); });
  return total;
}

void Quadrature::add_class(unsigned odd_axes, const Lattice& lattice) {
  const PerAxis gaps = bridged_gaps(lattice, narrowest_deviations(substep_->noise, lattice.shear));
  const auto deposit = [&] {
    const Points batch = collected();
    for (const Gaussian& term : substep_->noise)
      transport_.add(batch, term, lattice, sums_.block().row_range(static_cast<int>(odd_axes), 1));
  };
  for_each_node(odd_axes, [&](const Normals& normals, double nats) {
    move(normals);
    masses_.subdivide(lattice.shear, gaps);
    scattered_ += std::exp(-nats) * masses_.scattered();
    collect(std::exp(-nats));
    if (kept_[0].size() > largest_batch) deposit();
  });
  deposit();
}

/// The share of the mass by which the nodes whose indices on these axes have an odd sum differ from the rest.
double Quadrature::imbalance(unsigned axes) const {
  const ConstBlock sums = sums_.block();
  const auto size_with_signs = [&](unsigned of_axes) {
    return sum_columns(sums.columns, [&](int column) {
      Pack total = 0.0;
      for (int row = 0; row < sums.rows; ++row)
        total += (std::popcount(row & of_axes) % 2 == 0 ? 1 : -1) * Cursor{column}.load(sums, row);
      return abs(total);
    });
  };
  return size_with_signs(axes) / size_with_signs(0);
}

}  // namespace filterbench::grid
