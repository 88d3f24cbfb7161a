// A weighted cloud, cut again and again where its density has a deep valley along some state.
#pragma once

#include "filterbench/belief.hpp"

namespace filterbench::feedback {

class Modes {
 public:
  struct Mode {
    std::span<int> columns;  ///< ascending
    double mass;
  };

  /// No angle may be wrapped. The heaviest mode comes first. The result lasts until the next call.
  std::span<const Mode> of(const Points& cloud);

 private:
  struct Cut {
    double gain = -infinity, place = 0;
    int state = 0;
  };

  static Cut best_cut(const Points& cloud, std::span<const int> columns, int state);
  void divide(const Points& cloud, std::span<int> columns, int depth);

  std::vector<int> order_;
  std::vector<Mode> modes_;
};

}  // namespace filterbench::feedback
