// Moving probability between grids without numerical blur.
#pragma once

#include <vector>

#include "bordered.hpp"
#include "filterbench/gaussians.hpp"

namespace filterbench::grid {

class Transport {
 public:
  /// Adds to `weights`, on `lattice`, the point masses `moved` convolved with one term of the noise.
  void add(const Points& moved, const Gaussian& noise, const Lattice& lattice, Block weights);

 private:
  struct Tap {
    std::array<int, 2> shift;
    double weight;
    const double* source = nullptr;  ///< what it reads for the row in hand
  };

  void deposit(const Points& moved, const Gaussian& noise, const Lattice& lattice, Block weights);
  void make_stencil(int axis, const std::vector<double>& kernel, double slope);
  void apply_stencil(const Lattice& lattice, ConstBlock from, Block to);

  std::vector<Tap> stencil_;
  std::vector<double> bell_;
  Bordered source_;
  Buffer deposited_, blurred_;
};

}  // namespace filterbench::grid
