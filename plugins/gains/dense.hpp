// The dense linear algebra of the gains, compiled once.
#pragma once

#include <Eigen/Core>

namespace filterbench {

/// Adds a' a to the lower triangle of `sum`.
void add_gram(const Eigen::MatrixXd& a, Eigen::MatrixXd& sum);

/// Reads only the lower triangle of `matrix`, and overwrites it. Gives NaN if it is not positive definite.
Eigen::MatrixXd solve_definite(Eigen::MatrixXd& matrix, const Eigen::MatrixXd& right);

/// A square matrix, not initialised. Throws if it would be unreasonably large.
Eigen::MatrixXd dense_matrix(Eigen::Index size);

}  // namespace filterbench
