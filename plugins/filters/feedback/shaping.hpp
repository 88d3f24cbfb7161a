// Maps that give equally weighted points `z` the shape of a weighted cloud, in coordinates where that cloud
// has mean 0 and unit covariance.
#pragma once

#include "cell_map.hpp"
#include "filterbench/eigen.hpp"
#include "filterbench/random.hpp"
#include "marginal_map.hpp"

namespace filterbench::feedback {

class Shaping {
 public:
  /// The optimal affine map. Directions in which `z` is flat stay flat.
  void match_moments(Block z);

  /// A `CellMap` moves the mass about, and `MarginalMap`s along several directions remove the noise of its
  /// cells' edges. Returns the number of maps.
  int match_shape(Block z, Block target, ConstBlock weights, Random& random);

  /// What a stage allows of `renew`.
  struct Renewal {
    bool is_last = true;           ///< of its observation
    bool widens = true;            ///< false if the moments did not come from the weights
    double most_blend = infinity;  ///< the noise's variance
  };

  /// Weights thin a cloud's tails and understate its spread, which a system without noise never repairs. So
  /// `z` is blended with Gaussian noise, and widened in the directions that the weights have changed. Both
  /// vanish with flat weights and as 1 / N. The weights left so many of the `cloud` effective.
  void renew(Block z, ConstBlock cloud, double effective, const Renewal& renewal, Random& random);

 private:
  void multiply(const Eigen::MatrixXd& map, Block z);

  CellMap cells_;
  MarginalMap marginals_;
  Buffer old_, noise_;
};

}  // namespace filterbench::feedback
