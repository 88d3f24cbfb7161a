#include "kernel_sums.hpp"

namespace filterbench {

std::unique_ptr<KernelSums> KernelSums::over(ConstBlock particles, double epsilon) {
  auto gridded = gridded_sums(particles, epsilon);
  return gridded ? std::move(gridded) : pairwise_sums(particles, epsilon);
}

void KernelSums::solve_for_slopes(double ridge, Block right) const {
  Buffer expansion;
  conjugate_gradients(
      [&](ConstBlock slopes, Block image) {
        expand({}, slopes, expansion);
        evaluate(expansion, particles(), {}, image);
        as_matrix(image) += ridge * as_matrix(slopes);
      },
      right);
}

void KernelSums::solve_for_heights(double diagonal, ConstBlock scales, Block right) const {
  Buffer expansion;
  conjugate_gradients(
      [&](ConstBlock v, Block image) {
        as_matrix(image) = as_matrix(scales).cwiseProduct(as_matrix(v));
        expand(image, {}, expansion);
        evaluate(expansion, particles(), image, {});
        as_matrix(image) = diagonal * as_matrix(v) - as_matrix(scales).cwiseProduct(as_matrix(image));
      },
      right);
}

}  // namespace filterbench
