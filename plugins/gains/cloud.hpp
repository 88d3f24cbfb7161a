// The particles and forcing of one solve, centred, as Eigen matrices with a row per particle.
#pragma once

#include "filterbench/eigen.hpp"

namespace filterbench {

struct CentredCloud {
  Eigen::RowVectorXd centre;
  Eigen::MatrixXd x, forcing;

  CentredCloud(ConstBlock particles, ConstBlock forcing_values)
      : centre(as_matrix(particles).rowwise().mean().transpose()),
        x(as_matrix(particles).transpose().rowwise() - centre),
        forcing(as_matrix(forcing_values).transpose()) {
    forcing.rowwise() -= forcing.colwise().mean().eval();
  }

  [[nodiscard]] int count() const { return static_cast<int>(x.rows()); }
  [[nodiscard]] int dimension() const { return static_cast<int>(x.cols()); }
  [[nodiscard]] int channels() const { return static_cast<int>(forcing.cols()); }
  [[nodiscard]] double mean_variance() const { return x.squaredNorm() / static_cast<double>(x.size()); }

  /// The mean of the exact gain is the covariance of x and c. A column per channel.
  [[nodiscard]] Eigen::MatrixXd mean_gain() const { return x.transpose().lazyProduct(forcing) / count(); }
};

}  // namespace filterbench
