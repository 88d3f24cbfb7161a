// The monotone map along one coordinate from equally weighted points to a weighted cloud, between histograms
// of the two. Repeated along changing directions, it matches whole densities (Pitie, Kokaram and Dahyot
// 2007).
#pragma once

#include "filterbench/belief.hpp"

namespace filterbench::feedback {

class MarginalMap {
 public:
  /// Each has one row, in which the cloud has mean 0 and variance 1.
  void apply(Block z, const Points& cloud);

 private:
  void find_distribution(ConstBlock x, auto weight, double background, std::vector<double>& out);

  int bins_ = 0;
  std::vector<double> sums_, own_, wanted_, shifts_;
  std::vector<int> nodes_;
  Buffer places_;
};

}  // namespace filterbench::feedback
