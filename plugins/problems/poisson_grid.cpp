#include "poisson_grid.hpp"

#include <Eigen/SparseCholesky>

namespace filterbench {

PoissonGrid::PoissonGrid(const Field& log_density, const Field& forcing, std::array<double, 2> low,
                         std::array<double, 2> high) {
  constexpr int side = 320;
  lattice_ = {.dimension = 2,
              .points = {side, side},
              .origin = low,
              .spacing = {(high[0] - low[0]) / (side - 1), (high[1] - low[1]) / (side - 1)}};
  const auto at = [&](const Field& field, double i, double j) {
    return field(low[0] + i * lattice_.spacing[0], low[1] + j * lattice_.spacing[1]);
  };
  const auto density = [&](double i, double j) { return std::exp(std::max(-40.0, at(log_density, i, j))); };

  Eigen::VectorXd masses(side * side), values(side * side);
  std::vector<Eigen::Triplet<double>> entries;
  for (int j = 0, node = 0; j < side; ++j) {
    for (int i = 0; i < side; ++i, ++node) {
      masses[node] = density(i, j);
      values[node] = at(forcing, i, j);
      const auto join = [&](int other, double conductance) {
        entries.insert(entries.end(),
                       {{node, node, conductance}, {other, other, conductance}, {other, node, -conductance}});
      };
      if (i + 1 < side) join(node + 1, density(i + 0.5, j) / square(lattice_.spacing[0]));
      if (j + 1 < side) join(node + side, density(i, j + 0.5) / square(lattice_.spacing[1]));
    }
  }
  int heaviest = 0;  // grounding one node fixes the free constant
  const double peak = masses.maxCoeff(&heaviest);
  entries.emplace_back(heaviest, heaviest, peak / lattice_.cell_volume());

  Eigen::SparseMatrix<double> generator(side * side, side * side);
  generator.setFromTriplets(entries.begin(), entries.end());
  const Eigen::VectorXd source = masses.array() * (values.array() - masses.dot(values) / masses.sum());
  const Eigen::VectorXd solution =
      Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>>(generator).solve(source);
  potential_.assign(solution.begin(), solution.end());
}

void PoissonGrid::evaluate(ConstBlock x, Block gain) const {
  for (int column = 0; column < x.columns; ++column) {
    for (int axis = 0; axis < 2; ++axis) {
      const auto potential = [&](double shift) {
        auto place = lattice_.locate(x(0, column), x(1, column));
        place[axis] += shift;
        return lattice_.interpolate(place, not_a_number, [&](int node) { return potential_[node]; });
      };
      gain(axis, column) = (potential(0.5) - potential(-0.5)) / lattice_.spacing[axis];
    }
  }
}

}  // namespace filterbench
