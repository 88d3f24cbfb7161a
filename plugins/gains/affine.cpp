#include "affine.hpp"

#include "dense.hpp"

namespace filterbench {

AffineGain::AffineGain(const CentredCloud& cloud, Trend form)
    : centre_(cloud.centre.transpose()), constant_(cloud.mean_gain()) {
  if (form == Trend::none) constant_.setZero();
  if (form != Trend::affine) return;
  // The symmetric slope B solves C B + B C = mean(c x x'), which the covariance's eigenvectors make diagonal.
  const auto [variances, axes] = principal_axes(cloud.x.transpose().lazyProduct(cloud.x) / cloud.count());
  const Eigen::MatrixXd rotated = cloud.x.lazyProduct(axes);
  const Eigen::ArrayXXd sums = variances.replicate(1, cloud.dimension()).rowwise() + variances.transpose();
  for (int c = 0; c < cloud.channels(); ++c) {
    const Eigen::MatrixXd weighted = cloud.forcing.col(c).asDiagonal() * rotated;
    const Eigen::MatrixXd slope =
        rotated.transpose().lazyProduct(weighted).array() / cloud.count() / (sums + 1e-14 * variances.sum());
    linear_.emplace_back(axes.lazyProduct(slope).eval().lazyProduct(axes.transpose()));
  }
}

void AffineGain::evaluate(ConstBlock x, Block gain) const {
  for (int row = 0; row < gain.rows; ++row) fill(gain.row_range(row, 1), constant_(row));
  for (int c = 0; c < std::ssize(linear_); ++c) {
    for (int a = 0; a < x.rows; ++a) {
      for (int b = 0; b < x.rows; ++b)
        as_matrix(gain).row(c * x.rows + a).array() +=
            linear_[c](a, b) * (as_matrix(x).row(b).array() - centre_[b]);
    }
  }
}

}  // namespace filterbench
