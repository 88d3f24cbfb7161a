#include "layout.hpp"

#include "filterbench/belief/moments.hpp"
#include "filterbench/belief/weights.hpp"

namespace filterbench::grid {
namespace {

bool can_shear(const Lattice& lattice) {
  return lattice.dimension == 2 && lattice.periods[0] == 0 && lattice.periods[1] == 0;
}

Extent centred_on(const Points& points) {
  Extent extent;
  for (int axis = 0; axis < points.lattice.dimension; ++axis)
    extent.centre[axis] = mean_of(points, axis, points.lattice.periods[axis]);
  return extent;
}

}  // namespace

Extent with_bounds(const Points& points, Extent extent, double nats) {
  const Lattice& lattice = points.lattice;
  const double least = largest(points.weights) * std::exp(-nats);
  for (int axis = 0; axis < lattice.dimension; ++axis) {
    Pack low = infinity, high = -infinity;
    sweep(points.x.columns, [&](Cursor at) {
      Pack offset = wrap(at.load(points.x, axis) - extent.centre[axis], lattice.periods[axis]);
      if (axis == 1) offset -= extent.shear * (at.load(points.x, 0) - extent.centre[0]);
      const Mask counts = at.load(points.weights, 0) >= least && Pack::columns(at.column) < points.x.columns;
      low = min(low, select(counts, offset, infinity));
      high = max(high, select(counts, offset, -infinity));
    });
    extent.low[axis] = -max_of_lanes(-low);
    extent.high[axis] = max_of_lanes(high);
  }
  return extent;
}

Extent extent_of(const Points& points, std::array<double, 3> blur) {
  Extent extent = centred_on(points);
  if (can_shear(points.lattice)) {
    const auto centre = [&](int axis) { return extent.centre[axis]; };
    extent.shear = (covariance_of(points, 1, 0, centre, points.lattice.periods) + blur[1]) /
                   (covariance_of(points, 0, 0, centre, points.lattice.periods) + blur[0]);
  }
  return with_bounds(points, extent);
}

Extent extent_at_shear(const Points& points, double shear) {
  return with_bounds(points, {centred_on(points).centre, can_shear(points.lattice) ? shear : 0});
}

Extent extent_of(const Gaussians& mixture, double shear) {
  Extent extent{.shear = shear};
  for (int axis = 0; axis < mixture[0].covariance.rows; ++axis) {
    extent.widen(axis, -infinity);
    for (const Gaussian& term : mixture) {
      const double mean = term.mean[axis] - (axis == 1 ? shear * term.mean[0] : 0);
      const double reach = std::sqrt(2 * covered_nats * sheared(term.covariance, shear)[lower(axis, axis)]);
      extent.low[axis] = std::min(extent.low[axis], mean - reach);
      extent.high[axis] = std::max(extent.high[axis], mean + reach);
    }
  }
  return extent;
}

PerAxis narrowest_deviations(const Gaussians& mixture, double shear) {
  PerAxis variances{infinity, infinity};
  for (const Gaussian& term : mixture) {
    const auto [xx, xy, yy] = sheared(term.covariance, shear);
    variances[0] = std::min(variances[0], xx - square(xy) * inverse_or_zero(yy));
    variances[1] = std::min(variances[1], yy - square(xy) * inverse_or_zero(xx));
  }
  return {std::sqrt(std::max(0.0, variances[0])), std::sqrt(std::max(0.0, variances[1]))};
}

std::array<double, 3> sheared(const Covariance& covariance, double shear) {
  if (covariance.rows == 1) return {covariance(0, 0), 0, 0};
  const double cross = covariance(1, 0) - shear * covariance(0, 0);
  return {covariance(0, 0), cross, std::max(0.0, covariance(1, 1) - shear * (covariance(1, 0) + cross))};
}

Layout::Layout(const Space& states, int least_points, int most_nodes)
    : blank_{.dimension = states.size()}, least_points_(least_points), most_nodes_(most_nodes) {
  std::ranges::copy(states.periods, blank_.periods.begin());
}

Layout Layout::fixed() const {
  const auto nodes = [&](double points) { return std::pow(points, blank_.dimension); };
  Layout layout = *this;
  if (nodes(2.0 * least_points_) <= most_nodes_) layout.least_points_ *= 2;
  layout.most_nodes_ = static_cast<int>(nodes(layout.least_points_));
  return layout;
}

Lattice Layout::cover(const Extent& extent, PerAxis spacing) const {
  constexpr double granule = 8;
  const double least = least_points_, most = blank_.dimension == 1 ? most_nodes_ : most_nodes_ / least;
  Lattice lattice = blank_;
  PerAxis points{1, 1};
  for (int axis = 0; axis < lattice.dimension; ++axis) {
    const double period = lattice.periods[axis];
    lattice.closed[axis] = period > 0 && extent.length(axis) > 0.75 * period;
    const double needed =
        (lattice.closed[axis] ? period / spacing[axis] : extent.length(axis) / spacing[axis] + 1) - 1e-6;
    points[axis] = needed > least ? std::min(most, granule * std::ceil(needed / granule)) : least;
  }
  if (const double excess = points[0] * points[1] / most_nodes_; excess > 1) {
    points[0] = std::clamp(std::floor(points[0] / std::sqrt(excess)), least, most);
    points[1] = most_nodes_ / points[0];
  }
  for (int axis = 0; axis < lattice.dimension; ++axis) {
    const int count = lattice.points[axis] = static_cast<int>(points[axis]);
    lattice.spacing[axis] =
        lattice.closed[axis] ? lattice.periods[axis] / count : extent.length(axis) / (count - 1);
    lattice.origin[axis] = extent.centre[axis] + extent.low[axis];
  }
  lattice.shear = extent.shear;
  lattice.origin[1] += extent.shear * extent.low[0];
  return lattice;
}

Lattice Layout::cover(const Gaussians& prior) const {
  constexpr double nodes_per_deviation = 3;
  const Covariance& first = prior[0].covariance;
  const double shear = can_shear(blank_) && prior.size() == 1 ? first(1, 0) / first(0, 0) : 0;
  const auto [along, across] = narrowest_deviations(prior, shear);
  return cover(extent_of(prior, shear), {along / nodes_per_deviation, across / nodes_per_deviation});
}

void place_nodes(const Lattice& lattice, Block nodes) {
  sweep(nodes.columns, [&](Cursor at) {
    const Pack node = Pack::columns(at.column), j = floor((node + 0.5) * (1.0 / lattice.points[0]));
    const Pack offset = (node - j * lattice.points[0]) * lattice.spacing[0];
    at.store(nodes, 0, lattice.origin[0] + offset);
    if (nodes.rows == 2)
      at.store(nodes, 1, lattice.origin[1] + j * lattice.spacing[1] + lattice.shear * offset);
  });
}

}  // namespace filterbench::grid
