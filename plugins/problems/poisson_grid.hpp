// The exact gain of a density in the plane, by finite volumes.
#pragma once

#include <functional>
#include <vector>

#include "filterbench/belief/lattice.hpp"
#include "filterbench/gain.hpp"

namespace filterbench {

class PoissonGrid : public GainFunction {
 public:
  using Field = std::function<double(double x, double y)>;

  /// The log density need not be normalised, but its peak should be near 0. No flux leaves the box.
  PoissonGrid(const Field& log_density, const Field& forcing, std::array<double, 2> low,
              std::array<double, 2> high);

  void evaluate(ConstBlock x, Block gain) const override;

 private:
  Lattice lattice_;
  std::vector<double> potential_;
};

}  // namespace filterbench
