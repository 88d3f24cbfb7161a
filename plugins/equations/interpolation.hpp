// Interpolation on a grid, as nodes of a graph. Only the fetching of stored numbers is special to it, so it
// has derivatives of any order and runs on vector lanes like any formula.
#pragma once

#include "graph.hpp"

namespace filterbench::equations {

struct Samples {
  std::vector<std::vector<double>> axes;  ///< each rising, with at least two knots
  std::vector<double> values;             ///< the last axis runs fastest
};

class Interpolant {
 public:
  /// A cubic has a continuous slope, and along the grid's lines never overshoots (Fritsch and Butland, 1984).
  enum Degree : bool { linear, cubic };
  /// Beyond an end: go on with the slope there, or keep the value there.
  enum Outside : bool { extend, hold };

  Interpolant(Graph& graph, const Samples& samples, Degree degree, Outside outside);

  Expression operator()(std::span<const Expression> point) const;

 private:
  struct Axis {
    int knots;   ///< their place among the stored numbers
    int starts;  ///< that of the start of each cell, padded to a power of 2 with infinities
    int count, stride;
    double low, high;
  };

  [[nodiscard]] static Expression cell_of(const Axis& axis, Expression x);
  [[nodiscard]] Expression along(std::span<const Expression> point, std::size_t axis, Expression node,
                                 std::size_t slopes) const;

  std::vector<Axis> axes_;
  /// The places of the values, and for a cubic of their derivatives: bit a of the index is that along axis a.
  std::vector<int> arrays_;
  Degree degree_;
  Outside outside_;
};

}  // namespace filterbench::equations
