#pragma once

#include "cloud.hpp"
#include "filterbench/gain.hpp"

namespace filterbench {

enum class Trend : std::uint8_t { none, constant, affine };

/// The best gradient of a simple form. With a slope it is exact for a Gaussian density and a quadratic
/// forcing.
class AffineGain : public GainFunction {
 public:
  AffineGain(const CentredCloud& cloud, Trend form);
  void evaluate(ConstBlock x, Block gain) const override;

 private:
  Eigen::VectorXd centre_;
  Eigen::MatrixXd constant_;
  std::vector<Eigen::MatrixXd> linear_;
};

}  // namespace filterbench
