// Independent component analysis: coordinates in which a cloud may be a product of one-dimensional densities.
#pragma once

#include "gains/cloud.hpp"

namespace filterbench {

struct IndependentAxes {
  explicit IndependentAxes(const CentredCloud& cloud);

  /// Whether no pair of sources shows a significant dependence.
  [[nodiscard]] bool are_independent() const;

  Eigen::MatrixXd sources;  ///< a row per particle, each column of variance 1
  Eigen::MatrixXd mixing;   ///< x = centre + mixing s
  Eigen::MatrixXd unmixing;
};

}  // namespace filterbench
