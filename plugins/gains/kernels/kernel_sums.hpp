// Sums of the kernel S(x, y) = exp(-|x - y|^2 / (4 epsilon)) over a cloud of particles.
//
// An expansion is g = sum over j of height_j S(x_j, .) + slope_j . grad_j S(x_j, .). Every kernel gain needs
// only to form one and to evaluate it. In one or two dimensions that goes through a low-rank factor, in time
// linear in the number of particles. In more, where the rank is not low, it sums over pairs.
#pragma once

#include <memory>

#include "filterbench/eigen.hpp"

namespace filterbench {

class KernelSums {
 public:
  static std::unique_ptr<KernelSums> over(ConstBlock particles, double epsilon);

  virtual ~KernelSums() = default;

  /// Either argument may be empty.
  virtual void expand(ConstBlock heights, ConstBlock slopes, Buffer& expansion) const = 0;
  /// Either result may be empty. It is faster at `particles()`, or a copy of them, than elsewhere.
  virtual void evaluate(const Buffer& expansion, ConstBlock x, Block value, Block gradient) const = 0;

  /// Solves (S_xy + ridge I) v = right, in place. S_xy takes an expansion's slopes to its gradient at the
  /// particles.
  virtual void solve_for_slopes(double ridge, Block right) const;

  /// Solves (diagonal I - W S W) v = right, in place, where W has the row `scales` on its diagonal.
  virtual void solve_for_heights(double diagonal, ConstBlock scales, Block right) const;

  [[nodiscard]] ConstBlock particles() const { return particles_.block(); }

 protected:
  KernelSums(ConstBlock particles, double epsilon) : epsilon_(epsilon) { particles_.assign(particles); }

  [[nodiscard]] bool are_particles(ConstBlock x) const {
    return x.data == particles().data ||
           (x.columns == particles().columns && as_matrix(x) == as_matrix(particles()));
  }

  double epsilon_;

 private:
  Buffer particles_;
};

/// Null if the grid would be too large to pay.
std::unique_ptr<KernelSums> gridded_sums(ConstBlock particles, double epsilon);
std::unique_ptr<KernelSums> pairwise_sums(ConstBlock particles, double epsilon);

/// Solves a positive definite system in place. `apply(in, out)` multiplies by its matrix.
void conjugate_gradients(auto apply, Block right) {
  constexpr double tolerance = 1e-8;
  Buffer direction_storage, image_storage(right.rows, right.columns);
  const Block direction = direction_storage.assign(right), image = image_storage.block();
  RowMatrix residual = as_matrix(right);
  fill(right, 0);
  double squares = residual.squaredNorm();
  const double enough = tolerance * tolerance * squares;
  for (int iteration = 0; iteration < 5000 && !(squares <= enough); ++iteration) {
    apply(direction, image);
    const double length = squares / as_matrix(direction).cwiseProduct(as_matrix(image)).sum(),
                 previous = squares;
    as_matrix(right) += length * as_matrix(direction);
    if (!std::isfinite(length)) return;
    residual -= length * as_matrix(image);
    squares = residual.squaredNorm();
    as_matrix(direction) = residual + squares / previous * as_matrix(direction);
  }
}

}  // namespace filterbench
