// The dense linear algebra of the gains, compiled once.
#pragma once

#include <Eigen/Core>
#include <functional>
#include <vector>

namespace filterbench {

/// Adds a' a to the lower triangle of `sum`.
void add_gram(const Eigen::MatrixXd& a, Eigen::MatrixXd& sum);

/// Reads only the lower triangle of `matrix`, and overwrites it. Gives NaN if it is not positive definite.
Eigen::MatrixXd solve_definite(Eigen::MatrixXd& matrix, const Eigen::MatrixXd& right);

/// The same for a matrix that may be singular, as it is with fewer distinct points than unknowns.
inline Eigen::MatrixXd solve_normal_equations(Eigen::MatrixXd& matrix, const Eigen::MatrixXd& right) {
  matrix.diagonal() = matrix.diagonal().array() * (1 + 1e-12) + 1e-100;
  return solve_definite(matrix, right);
}

/// A symmetric matrix's eigenvalues and eigenvectors.
std::pair<Eigen::VectorXd, Eigen::MatrixXd> principal_axes(const Eigen::MatrixXd& matrix);

/// The columns that span a positive semidefinite matrix with a unit diagonal, by pivoted Cholesky
/// factorisation. Throws if there are unreasonably many.
std::vector<Eigen::Index> spanning_columns(Eigen::Index size,
                                           const std::function<Eigen::VectorXd(Eigen::Index)>& column);

}  // namespace filterbench
