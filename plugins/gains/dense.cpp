#include "dense.hpp"

#include <Eigen/Cholesky>
#include <limits>
#include <stdexcept>
#include <string>

namespace filterbench {

void add_gram(const Eigen::MatrixXd& a, Eigen::MatrixXd& sum) {
  sum.selfadjointView<Eigen::Lower>().rankUpdate(a.transpose());
}

Eigen::MatrixXd solve_definite(Eigen::MatrixXd& matrix, const Eigen::MatrixXd& right) {
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> factors(matrix);
  if (factors.info() != Eigen::Success) return right * std::numeric_limits<double>::quiet_NaN();
  return factors.solve(right);
}

Eigen::MatrixXd dense_matrix(Eigen::Index size) {
  constexpr Eigen::Index most = 16000;
  if (size > most) {
    throw std::length_error("this gain would solve for " + std::to_string(size) +
                            " unknowns at once, and the limit is " + std::to_string(most) +
                            "; use fewer particles");
  }
  return {size, size};
}

}  // namespace filterbench
