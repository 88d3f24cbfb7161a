// What training minimises: rho (process cost) + (1 - rho) (uncertainty) (Baglietto et al., section IV).
#pragma once

#include "filterbench/learner.hpp"

namespace filterbench::neural {

class Cost {
 public:
  static std::vector<Parameter> parameters();
  Cost(const Arguments& arguments, bool of_paper);

  /// Called at most once.
  std::vector<CostTerm> take_terms(int steps);

 private:
  std::vector<CostTerm> uncertainty_, process_;
  double largest_effort_ = 0;  ///< u'u at the bound
};

}  // namespace filterbench::neural
