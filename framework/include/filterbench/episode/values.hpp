// What a plain filter holds and is given, in ordinary Eigen.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/LU>  // or a filter that calls inverse() would compile, and then fail to load

#include "filterbench/algebra/maths.hpp"
#include "filterbench/eigen.hpp"

namespace filterbench {

using Eigen::MatrixXd, Eigen::VectorXd;

struct Normal {
  VectorXd mean;
  MatrixXd covariance;
  double weight = 1;  ///< in a mixture
};

struct Particles {
  MatrixXd x;        ///< a column each
  VectorXd weights;  ///< they sum to 1

  /// How many equal particles they are worth.
  [[nodiscard]] double effective_count() const { return 1 / weights.squaredNorm(); }
};

struct Linearisation {
  VectorXd value;
  MatrixXd jacobian;
};

/// The log density at `residual` of a normal of mean 0, given the factors of its covariance.
inline double log_normal_density(const VectorXd& residual, const Eigen::LDLT<MatrixXd>& covariance) {
  return -0.5 *
         (residual.dot(covariance.solve(residual)) + (covariance.vectorD().array().log() + log_two_pi).sum());
}

}  // namespace filterbench
