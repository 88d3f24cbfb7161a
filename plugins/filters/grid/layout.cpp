#include "layout.hpp"

#include "filterbench/belief/moments.hpp"
#include "filterbench/belief/weights.hpp"

namespace filterbench::grid {
namespace {

/// A grid covers its density down to e^-25 of the peak, which for a Gaussian is 7.1 standard deviations.
constexpr double covered_nats = 25;

/// The origin and shear of coordinates in which a density is about uncorrelated.
struct Frame {
  std::array<double, 2> centre{};
  double shear = 0;
};

struct Box {
  std::array<double, 2> low{infinity, infinity}, high{-infinity, -infinity};

  void include(int axis, double from, double to) {
    low[axis] = std::min(low[axis], from);
    high[axis] = std::max(high[axis], to);
  }
};

bool can_shear(const Lattice& lattice) {
  return lattice.dimension == 2 && lattice.periods[0] == 0 && lattice.periods[1] == 0;
}

/// `blur` is a covariance to be added to that of the points.
Frame frame_of(const Points& points, std::array<double, 3> blur) {
  const Lattice& lattice = points.lattice;
  Frame frame;
  for (int axis = 0; axis < lattice.dimension; ++axis)
    frame.centre[axis] = mean_of(points, axis, lattice.periods[axis]);
  if (can_shear(lattice)) {
    const auto centre = [&](int axis) { return frame.centre[axis]; };
    frame.shear = (covariance_of(points, 1, 0, centre, lattice.periods) + blur[1]) /
                  (covariance_of(points, 0, 0, centre, lattice.periods) + blur[0]);
  }
  return frame;
}

/// The box, in the frame, of the points whose weight is at least `least`.
Box box_of(const Points& points, const Frame& frame, double least) {
  Box box;
  for (int axis = 0; axis < points.x.rows; ++axis) {
    Pack low = infinity, high = -infinity;
    sweep(points.x.columns, [&](Cursor at) {
      Pack offset = wrap(at.load(points.x, axis) - frame.centre[axis], points.lattice.periods[axis]);
      if (axis == 1) offset -= frame.shear * (at.load(points.x, 0) - frame.centre[0]);
      const Mask counts = at.load(points.weights, 0) >= least && Pack::columns(at.column) < points.x.columns;
      low = min(low, select(counts, offset, infinity));
      high = max(high, select(counts, offset, -infinity));
    });
    box.include(axis, -max_of_lanes(-low), max_of_lanes(high));
  }
  return box;
}

Box box_of_mass(const Points& points, const Frame& frame) {
  return box_of(points, frame, largest(points.weights) * std::exp(-covered_nats));
}

Box box_of(const Gaussians& mixture, double shear) {
  Box box;
  for (const Gaussian& term : mixture) {
    const auto covariance = sheared(term.covariance, shear);
    for (int axis = 0; axis < term.covariance.rows; ++axis) {
      const double mean = term.mean[axis] - (axis == 1 ? shear * term.mean[0] : 0);
      const double reach = std::sqrt(2 * covered_nats * covariance[lower(axis, axis)]);
      box.include(axis, mean - reach, mean + reach);
    }
  }
  return box;
}

Lattice span(Lattice lattice, const Frame& frame, const Box& box) {
  for (int axis = 0; axis < lattice.dimension; ++axis) {
    const double period = lattice.periods[axis], length = box.high[axis] - box.low[axis];
    lattice.closed[axis] = period > 0 && length > 0.75 * period;
    lattice.spacing[axis] =
        lattice.closed[axis] ? period / lattice.points[axis] : length / (lattice.points[axis] - 1);
    lattice.origin[axis] = frame.centre[axis] + box.low[axis];
  }
  lattice.shear = frame.shear;
  lattice.origin[1] += frame.shear * box.low[0];
  return lattice;
}

}  // namespace

std::array<double, 3> sheared(const Matrix& covariance, double shear) {
  if (covariance.rows == 1) return {covariance(0, 0), 0, 0};
  const double cross = covariance(1, 0) - shear * covariance(0, 0);
  return {covariance(0, 0), cross, std::max(0.0, covariance(1, 1) - shear * (covariance(1, 0) + cross))};
}

Lattice blank_lattice(const Space& states, int points) {
  Lattice lattice{.dimension = states.size()};
  for (int axis = 0; axis < lattice.dimension; ++axis) {
    lattice.points[axis] = points;
    lattice.periods[axis] = states.periods[axis];
  }
  return lattice;
}

Lattice cover_prior(Lattice like, const Description& system) {
  const Matrix& first = system.prior[0].covariance;
  const Frame frame{.shear = can_shear(like) && system.prior.size() == 1 ? first(1, 0) / first(0, 0) : 0};
  return span(like, frame, box_of(system.prior, frame.shear));
}

Lattice cover_mass(const Points& grid) {
  const Lattice& old = grid.lattice;
  // A cell's own extent keeps the shear sensible when one node holds all the mass.
  const double cell = square(old.spacing[0]) / 12;
  const Frame frame = frame_of(grid, {cell, old.shear * cell, 0});
  Box box = box_of_mass(grid, frame);
  const std::array margin{old.spacing[0], old.spacing[1] + abs(old.shear - frame.shear) * old.spacing[0]};
  for (int axis = 0; axis < 2; ++axis)
    box.include(axis, box.low[axis] - margin[axis], box.high[axis] + margin[axis]);
  return span(old, frame, box);
}

Lattice cover_moved(const Points& moved, const Gaussians& noise) {
  const Frame frame = frame_of(moved, sheared(noise[0].covariance, 0));
  const Box mass = box_of_mass(moved, frame), reach = box_of(noise, frame.shear);
  Box box = box_of(moved, frame, 0);
  for (int axis = 0; axis < moved.x.rows; ++axis) {
    box.include(axis, mass.low[axis] + reach.low[axis], mass.high[axis] + reach.high[axis]);
  }
  Lattice lattice = span(moved.lattice, frame, box);
  for (int axis = 0; axis < moved.x.rows; ++axis) {
    if (lattice.closed[axis]) lattice.origin[axis] = moved.x(axis, 0);  // a rotation then lands on the nodes
  }
  return lattice;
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
