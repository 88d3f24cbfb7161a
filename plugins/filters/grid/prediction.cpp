#include "prediction.hpp"

namespace filterbench::grid {
namespace {

/// With this many nodes per standard deviation of the noise, any prediction is resolved.
constexpr double nodes_per_noise = 3;

constexpr int most_passes = 40;

/// A pole gathers its mass little by little. More than this at once is a narrow mode, which refining
/// resolves.
constexpr double young_pole = 0.03;

bool is_placed(const Lattice& lattice) {
  return lattice.cell_volume() > 0 && std::isfinite(lattice.shear + lattice.cell_volume());
}

/// Beside a pole or a cusp the transport leaves negative ripples with real mass, and dropping them would feed
/// it at every substep. This moves each along `axis` into the mass beside it, keeping the total and the mean.
void absorb_ripples(const Lattice& lattice, int axis, Block weights) {
  constexpr int reach = 6;  // of the transport's ripples
  const int count = lattice.points[axis], stride = axis == 0 ? 1 : lattice.points[0];
  for (int line = 0; line < lattice.points[1 - axis]; ++line) {
    const auto mass = [&](int i) -> double& {
      return weights(0, (axis == 0 ? line * count : line) + i * stride);
    };
    const auto mass_beside = [&](int i, int side) {
      double total = 0;
      for (int k = i + side; std::abs(k - i) <= reach && k >= 0 && k < count; k += side) total += mass(k);
      return total;
    };
    for (const int side : {1, -1}) {
      for (int i = side > 0 ? 0 : count - 1; i + 2 * side >= 0 && i + 2 * side < count; i += side) {
        if (mass(i) >= 0 || mass_beside(i, side) <= std::max(mass_beside(i, -side), -mass(i))) continue;
        const double ripple = std::exchange(mass(i), 0);
        mass(i + side) += 2 * ripple;
        mass(i + 2 * side) -= ripple;
      }
    }
  }
}

}  // namespace

void Prediction::apply(Sheet& sheet, const Substep& substep, bool is_short) {
  is_short_ = is_short;
  substep.normals == 0 ? convolve(sheet, substep) : integrate(sheet, substep);
}

void Prediction::convolve(Sheet& sheet, const Substep& substep) {
  noise_ = substep.noise;
  masses_.move(substep, {}, sheet);
  Needs needs;
  Lattice lattice = cover_masses(sheet, needs);
  for (int pass = 0; is_placed(lattice); ++pass) {
    const PerAxis noise = narrowest_deviations(noise_, lattice.shear);
    if (masses_.subdivide(lattice.shear, bridged_gaps(lattice, noise))) {
      const double volume = lattice.cell_volume();
      lattice = cover_masses(sheet, needs);
      if (!is_placed(lattice) || (lattice.cell_volume() < 0.5 * volume && pass < most_passes)) continue;
    }
    const Block weights = weights_.shape(1, lattice.nodes());
    fill(weights, 0);
    for (const Gaussian& term : noise_) transport_.add(masses_.points(), term, lattice, weights);

    const Roughness roughness = inspection_.roughness(lattice, weights);
    if (!roughness.is_fine() && pass < most_passes) {
      if (const auto shear = shear_along_noise(lattice); shear && !needs.shear) {
        needs.shear = shear;
        lattice = cover_masses(sheet, needs);
        continue;
      }
      needs.widest = roughness.spacing_for(lattice);
      const Lattice finer = cover_masses(sheet, needs);
      if (roughness.is_helped_by(finer, lattice)) {
        lattice = finer;
        continue;
      }
    }
    return finish(sheet, lattice, roughness, masses_.scattered());
  }
  fill(sheet.weights.block(), not_a_number);
}

/// From the fewest nodes, since the coarser the lattice, the fewer points of the noise cover it.
void Prediction::integrate(Sheet& sheet, const Substep& substep) {
  quadrature_.start(sheet, substep);
  const Extent extent = quadrature_.extent();
  Lattice lattice = layout_.cover(extent, {infinity, infinity});
  double earlier = infinity, earlier_volume = lattice.cell_volume();
  for (int pass = 0; is_placed(lattice); ++pass) {
    const double misplaced = quadrature_.integrate(lattice, weights_.shape(1, lattice.nodes()));
    const Roughness roughness = inspection_.roughness(lattice, weights_.block());
    const Lattice finer = layout_.cover(extent, roughness.spacing_for(lattice));
    // Where the noise vanishes the density may have a pole or a cusp, whose roughness falls only with the
    // spacing.
    const double rough = std::max(roughness.mass[0], roughness.mass[1]);
    const bool falls_slowly = rough > earlier * std::pow(lattice.cell_volume() / earlier_volume, 3);
    if (is_short_ && falls_slowly && !roughness.is_slight() && rough < young_pole) sheet.has_pole = true;
    if (!roughness.is_helped_by(finer, lattice) || (falls_slowly && roughness.is_slight()) ||
        sheet.has_pole || misplaced > intolerable_mass || pass == most_passes)
      return finish(sheet, lattice, roughness, misplaced);
    earlier = rough;
    earlier_volume = lattice.cell_volume();
    lattice = finer;
  }
  fill(sheet.weights.block(), not_a_number);
}

void Prediction::finish(Sheet& sheet, const Lattice& lattice, const Roughness& roughness, double misplaced) {
  if (is_short_ && !roughness.is_fine())
    absorb_ripples(lattice, roughness.mass[1] > roughness.mass[0] ? 1 : 0, weights_.block());
  clip_and_normalise(weights_.block());
  sheet.resolved = sheet.resolved && roughness.is_tolerable() && misplaced < intolerable_mass;
  std::swap(sheet.weights, weights_);
  sheet.place(lattice);
}

/// A noise that runs along a line slanted to the lattice blurs sharp folds of the moved masses into streaks,
/// which refining hardly cures. This is the shear that lays the lattice along that line, if the noise is such
/// and the lattice would not grow much.
std::optional<double> Prediction::shear_along_noise(const Lattice& lattice) const {
  const auto [xx, xy, yy] = sheared(noise_[0].covariance, lattice.shear);
  if (!(square(xy) > 0.8 * xx * yy)) return std::nullopt;
  const double shear = noise_[0].covariance(1, 0) / xx;
  const double length = extent_at_shear(masses_.points(), shear).length(1);
  return length < 4 * lattice.points[1] * lattice.spacing[1] ? std::optional(shear) : std::nullopt;
}

/// A lattice over the moved masses and the reach of the noise, whose spacing is at most `widest`.
Lattice Prediction::cover_masses(const Sheet& source, const Needs& needs) const {
  const Points masses = masses_.points();
  Extent extent = needs.shear ? extent_at_shear(masses, *needs.shear)
                              : extent_of(masses, sheared(noise_[0].covariance, 0));
  const Extent reach = extent_of(noise_, extent.shear);
  const PerAxis noise = narrowest_deviations(noise_, extent.shear);
  PerAxis spacing{1, 1};
  for (int axis = 0; axis < masses.x.rows; ++axis) {
    const double moved_cell = extent.length(axis) / std::max(source.cells_with_mass[axis], 1.0);
    extent.low[axis] += reach.low[axis] - moved_cell;
    extent.high[axis] += reach.high[axis] + moved_cell;
    // Unless a pass has found that too coarse, the grid gains no nodes, and loses those it can spare.
    const double period = source.lattice.periods[axis];
    const double span = period > 0 ? std::min(extent.length(axis), period) : extent.length(axis);
    spacing[axis] = std::min(needs.widest[axis], std::max({moved_cell * source.roughness.scale(axis),
                                                           noise[axis] / nodes_per_noise,
                                                           span / (source.lattice.points[axis] - 1)}));
    // Cells smaller than the moved ones would have to be filled by subdividing.
    const double least_length = std::min(moved_cell, needs.widest[axis]) * (layout_.least_points() - 1);
    extent.widen(axis, std::max(0.0, least_length - extent.length(axis)) / 2);
  }
  return layout_.cover(extent, spacing);
}

}  // namespace filterbench::grid
