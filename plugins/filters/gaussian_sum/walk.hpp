#pragma once

#include "filterbench/belief.hpp"

namespace filterbench::kalman {

/// Which columns a stage runs on, and how. With small matrices the episodes lie along the vector lanes. Large
/// ones would overflow the cache that way, so each is taken alone, with the lanes along its rows.
struct Walk {
  int episodes;
  bool singly;

  template <Pass pass, int Capacity = dynamic>
  void over(const Mixture& mixture, auto n, auto kernel) const {
    if constexpr (pass == forward && n.fixed == dynamic) {
      if (singly) return each_alone(mixture, kernel);
    }
    sweep<pass, Capacity>(mixture.components(), mixture.width, kernel);
  }

 private:
  void each_alone(const Mixture& mixture, auto kernel) const {
    for (int first = 0; first < mixture.data.columns; first += mixture.width) {
      for (int e = 0; e < episodes; ++e) kernel(ColumnCursor{first + e}, ColumnCursor{e});
    }
  }
};

}  // namespace filterbench::kalman
