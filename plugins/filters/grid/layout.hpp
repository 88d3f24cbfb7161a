// Where a grid's nodes go, so that they follow the density.
#pragma once

#include "filterbench/belief.hpp"
#include "filterbench/system.hpp"

namespace filterbench::grid {

/// A grid covers its density down to e^-25 of the peak, which for a Gaussian is 7.1 standard deviations.
inline constexpr double covered_nats = 25;

/// A node of less mass than this is not moved.
inline constexpr double negligible_mass = 1e-18;

using PerAxis = std::array<double, 2>;

/// A box in the coordinates (x - centre[0], y - centre[1] - shear (x - centre[0])), in which a density is
/// about uncorrelated.
struct Extent {
  PerAxis centre{};
  double shear = 0;
  PerAxis low{}, high{};

  [[nodiscard]] double length(int axis) const { return high[axis] - low[axis]; }
  void widen(int axis, double margin) { low[axis] -= margin, high[axis] += margin; }
};

/// The part of some weighted points that holds their mass. `blur` is a covariance, as a packed lower
/// triangle, that the shear should allow for.
Extent extent_of(const Points& points, std::array<double, 3> blur);
Extent extent_at_shear(const Points& points, double shear);
/// Fills in the box, given the centre and shear, so that it holds the points within `nats` of the heaviest.
Extent with_bounds(const Points& points, Extent extent, double nats = covered_nats);
Extent extent_of(const Gaussians& mixture, double shear);

/// The standard deviation of a mixture's narrowest term along each axis, with the other coordinate fixed.
PerAxis narrowest_deviations(const Gaussians& mixture, double shear);

/// A covariance in the coordinates (x, y - shear x), as its packed lower triangle.
std::array<double, 3> sheared(const Covariance& covariance, double shear);

/// Makes lattices for one state space, within limits on their size.
class Layout {
 public:
  Layout(const Space& states, int least_points, int most_nodes);

  [[nodiscard]] int least_points() const { return least_points_; }
  [[nodiscard]] int most_nodes() const { return most_nodes_; }

  /// One that never refines, with twice the fewest nodes per axis if the limit allows.
  [[nodiscard]] Layout fixed() const;

  /// A lattice over `extent`, with at most this spacing if the limit on nodes allows.
  [[nodiscard]] Lattice cover(const Extent& extent, PerAxis spacing) const;
  [[nodiscard]] Lattice cover(const Gaussians& prior) const;

 private:
  Lattice blank_;
  int least_points_, most_nodes_;
};

void place_nodes(const Lattice& lattice, Block nodes);

}  // namespace filterbench::grid
