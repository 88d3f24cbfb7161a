#pragma once

#include "filterbench/belief/moments.hpp"
#include "rows.hpp"

namespace filterbench {

/// Writes one coordinate's anomalies to a row of `out`, and returns its mean. An angle is first unwrapped
/// about its circular mean.
inline double take_anomalies(const Points& members, int coordinate, Period period, Block out, int row) {
  const double anchor = period == 0 ? members.x(coordinate, 0) : mean_of(members, coordinate, period);
  sweep(out.columns,
        [&](Cursor at) { at.store(out, row, wrap(at.load(members.x, coordinate) - anchor, period)); });
  return anchor + rows::centre(out, row);
}

}  // namespace filterbench
