#include "resolution.hpp"

namespace filterbench::grid {
namespace {

/// Minus the second difference at node i of the middle one of three rows.
Pack concavity(const double* const* rows, int i) {
  return 2.0 * Pack::load_unaligned(rows[1] + i) - Pack::load_unaligned(rows[0] + i) -
         Pack::load_unaligned(rows[2] + i);
}

Pack positive_part(Pack x) { return select(x > 0.0, x, 0.0); }

}  // namespace

double Roughness::scale(int axis) const {
  // A Gaussian meets these with 2.8 and 1.9 nodes per standard deviation. The aim is lower, so that a grid
  // lasts for several steps.
  const double tolerance = dimension == 1 ? 1e-4 : 2e-3, aim = tolerance / 8;
  const double factor = std::sqrt(std::sqrt(std::sqrt(aim / std::min(mass[axis], 1.0))));
  return mass[axis] > tolerance ? factor : std::clamp(factor, 1.0, 2.0);
}

PerAxis Roughness::spacing_for(const Lattice& lattice) const {
  return {lattice.spacing[0] * scale(0), lattice.spacing[1] * scale(1)};
}

bool Roughness::is_helped_by(const Lattice& finer, const Lattice& lattice) const {
  const auto gains = [&](int axis) {
    return scale(axis) < 1 && finer.spacing[axis] < 0.8 * lattice.spacing[axis];
  };
  return gains(0) || gains(1);
}

Roughness Inspection::roughness(const Lattice& lattice, ConstBlock weights) {
  values_.assign(lattice, weights, 4, 0);
  Roughness found{lattice.dimension};
  for (int axis = 0; axis < lattice.dimension; ++axis) {
    for (int j = 0; j < lattice.points[1]; ++j) {
      const auto rows = values_.neighbours<4>(axis, j);
      found.mass[axis] += sum_columns(lattice.points[0], [&](int i) {
        const auto at = [&](int k) { return Pack::load_unaligned(rows[4 + k] + i); };
        const auto pair = [&](int k) { return at(-k) + at(k); };
        return abs(pair(4) - 8.0 * pair(3) + 28.0 * pair(2) - 56.0 * pair(1) + 70.0 * at(0));
      });
    }
    found.mass[axis] /= 256;
  }
  return found;
}

void Inspection::add_hidden_peaks(const Lattice& lattice, ConstBlock log_prior, ConstBlock log_likelihood,
                                  double ceiling, double log_total, Block weights, Roughness& roughness) {
  constexpr double visible = 4;  // a peak of less concavity is half a cell wide, and shows in the weights
  values_.assign(lattice, log_likelihood, 2, not_a_number);
  const int length = lattice.points[0];
  for (int j = 0; j < lattice.points[1]; ++j) {
    const std::array rows{values_.neighbours<2>(0, j), values_.neighbours<2>(1, j)};
    for (int i = 0; i < length; i += Pack::lanes) {
      std::array<Pack, 2> bend{0.0, 0.0};
      for (int axis = 0; axis < lattice.dimension; ++axis) bend[axis] = concavity(&rows[axis][1], i);
      if (!any(bend[0] > visible || bend[1] > visible)) continue;
      // A peak bends two neighbouring nodes the same way, which a jump does not.
      for (int axis = 0; axis < lattice.dimension; ++axis) {
        bend[axis] = min(positive_part(bend[axis]), max(positive_part(concavity(rows[axis].data(), i)),
                                                        positive_part(concavity(&rows[axis][2], i))));
      }
      const std::array bends{bend[0].values(), bend[1].values()};
      for (int lane = 0; lane < std::min(Pack::lanes, length - i); ++lane) {
        if (std::max(bends[0][lane], bends[1][lane]) <= visible) continue;
        // A parabola rises by at most a quarter of the summed concavities within a cell; allow twice that.
        const int node = j * length + i + lane;
        const double peak =
            std::min(ceiling, log_likelihood(0, node) + (bends[0][lane] + bends[1][lane]) / 2);
        const double log_weight = log_prior(0, node) + peak - log_total;
        if (log_weight < -grid_depth) continue;
        const double gain = std::exp(std::min(log_weight, 0.0)) - weights(0, node);
        if (!(gain > 0)) continue;
        weights(0, node) += gain;
        for (int axis = 0; axis < 2; ++axis) roughness.mass[axis] += bends[axis][lane] > visible ? gain : 0;
      }
    }
  }
}

}  // namespace filterbench::grid
