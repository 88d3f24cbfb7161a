#include "dense.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <limits>
#include <stdexcept>

namespace filterbench {

void add_gram(const Eigen::MatrixXd& a, Eigen::MatrixXd& sum) {
  sum.selfadjointView<Eigen::Lower>().rankUpdate(a.transpose());
}

Eigen::MatrixXd solve_definite(Eigen::MatrixXd& matrix, const Eigen::MatrixXd& right) {
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> factors(matrix);
  if (factors.info() != Eigen::Success) return right * std::numeric_limits<double>::quiet_NaN();
  return factors.solve(right);
}

std::pair<Eigen::VectorXd, Eigen::MatrixXd> principal_axes(const Eigen::MatrixXd& matrix) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> spectrum(matrix);
  return {spectrum.eigenvalues(), spectrum.eigenvectors()};
}

std::vector<Eigen::Index> spanning_columns(Eigen::Index size,
                                           const std::function<Eigen::VectorXd(Eigen::Index)>& column) {
  constexpr Eigen::Index most_entries = 64'000'000;
  std::vector<Eigen::Index> pivots;
  Eigen::MatrixXd factor(size, 0);
  Eigen::VectorXd remaining = Eigen::VectorXd::Ones(size);
  for (Eigen::Index rank = 0, pivot = 0; rank < size && remaining.maxCoeff(&pivot) > 1e-13; ++rank) {
    if (size * rank > most_entries)
      throw std::length_error(
          "the kernel's rank is too high for this many particles; use fewer, or the variant full");
    if (rank == factor.cols()) factor.conservativeResize(size, std::min(size, rank + rank / 2 + 32));
    factor.col(rank) = (column(pivot) - factor.leftCols(rank) * factor.row(pivot).head(rank).transpose()) /
                       std::sqrt(remaining[pivot]);
    remaining -= factor.col(rank).cwiseAbs2();
    remaining[pivot] = 0;
    pivots.push_back(pivot);
  }
  return pivots;
}

}  // namespace filterbench
