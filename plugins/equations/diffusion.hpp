// The covariance that dx = A x dt + G dW gathers over an interval.
#pragma once

#include "filterbench/eigen.hpp"

namespace filterbench::equations {

class Diffusion {
 public:
  /// `intensity` is G G'.
  Diffusion(const Matrix& a, const Matrix& intensity);

  /// The integral of exp(A s) G G' exp(A' s) from 0 to dt.
  [[nodiscard]] Matrix covariance(double dt) const;

 private:
  double rate_;  ///< a norm of A, by which time is scaled
  /// The terms of the Taylor series of exp(A s), and of the integral over s.
  std::vector<RowMatrix> flow_, noise_;
};

}  // namespace filterbench::equations
