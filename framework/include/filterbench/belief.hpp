// What a filter believes about a batch of episodes: a Gaussian mixture, weighted particles or a grid.
// Measures and controllers read beliefs and never ask which filter made them. All of these are views.
#pragma once

#include <cstdint>
#include <span>

#include "filterbench/algebra/small.hpp"
#include "filterbench/belief/lattice.hpp"

namespace filterbench {

/// Episodes lie along the lanes: component c of episode e is column c * width + e.
struct Mixture {
  Block data{};  ///< rows: the log weight, the mean, and the covariance's factors (algebra/small.hpp)
  int dimension = 0;
  int width = 0;  ///< the padded number of episodes

  static constexpr int rows(int dimension) { return 1 + dimension + triangle(dimension); }

  static Mixture in(Buffer& storage, int dimension, int components, int width) {
    return {storage.shape(rows(dimension), components * width), dimension, width};
  }

  [[nodiscard]] int components() const { return data.columns / width; }
  [[nodiscard]] Mixture range(int first, int count) const {
    return {data.column_range(first * width, count * width), dimension, width};
  }
  [[nodiscard]] Mixture component(int index) const { return range(index, 1); }

  /// Normalised; -infinity marks an unused component, whose other rows are still finite.
  [[nodiscard]] Block log_weights() const { return data.row_range(0, 1); }
  [[nodiscard]] Block means() const { return data.row_range(1, dimension); }
  [[nodiscard]] Block factors() const { return data.row_range(1 + dimension, triangle(dimension)); }
};

/// Stores the point of a component whose standard normal coordinates are `z(0)`, `z(1)`, ...
void place(auto at, const Mixture& component, auto z, Block x) {
  const auto offset = [&](int i) { return z(i) * sqrt(at.load(component.factors(), lower(i, i))); };
  for (int i = 0; i < component.dimension; ++i) {
    auto total = at.load(component.means(), i) + offset(i);
    for (int j = 0; j < i; ++j) total += at.load(component.factors(), lower(i, j)) * offset(j);
    at.store(x, i, total);
  }
}

/// One episode's particles or grid nodes, a column each.
struct Points {
  ConstBlock x{};
  ConstBlock weights{};  ///< one row that sums to 1
  Lattice lattice{};     ///< of a grid
  /// False once a grid has found that it is too coarse for this episode. The run marks its scores.
  bool resolved = true;
  /// How many equal particles the latest likelihood is worth, for a filter whose weights do not show it.
  double likelihood_samples = infinity;
  /// The members of a Kalman filter. They claim Gaussian tails, so `nll` holds them to that, without a floor.
  bool is_ensemble = false;
};

enum class Form : std::uint8_t { mixture, particles, grid };

struct Belief {
  Form form = Form::mixture;
  int episodes = 0;
  /// With particles, the host fits this to them for measures that need a density.
  Mixture mixture{};
  std::span<const Points> points{};
};

}  // namespace filterbench
