#pragma once

#include <span>

namespace filterbench {

/// The period of an angle, or 0 for a coordinate that is not one. It converts to and from a double, and keeps
/// its reciprocal so that wrapping needs no division.
struct Period {
  double length = 0, inverse = 0;

  // NOLINTBEGIN(google-explicit-constructor)
  constexpr Period(double period = 0) : length(period), inverse(period == 0 ? 0 : 1 / period) {}
  constexpr operator double() const { return length; }
  // NOLINTEND(google-explicit-constructor)
};

using Periods = std::span<const Period>;

}  // namespace filterbench
