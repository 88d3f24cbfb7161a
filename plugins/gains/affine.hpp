#pragma once

#include "cloud.hpp"
#include "filterbench/gain.hpp"

namespace filterbench {

/// The best gradient that is a polynomial of `degree` 1 or 0, or with -1 the zero gain. Degree 1 is exact for
/// a Gaussian density and a quadratic forcing.
class AffineGain : public GainFunction {
 public:
  AffineGain(const CentredCloud& cloud, int degree);
  void evaluate(ConstBlock x, Block gain) const override;

 private:
  Eigen::VectorXd centre_;
  Eigen::MatrixXd constant_;
  std::vector<Eigen::MatrixXd> linear_;
};

}  // namespace filterbench
