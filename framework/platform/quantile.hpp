#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

namespace filterbench::host {

/// What to take where a level falls between two values; named as in NumPy.
enum class Between : std::uint8_t { lower, nearest, linear };

/// Reorders `values`, of which there must be some, and none NaN.
inline double quantile_in(std::span<double> values, double level, Between rule) {
  const double exact = level * static_cast<double>(values.size() - 1);
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(rule == Between::nearest ? std::round(exact) : exact);
  std::ranges::nth_element(values, place);
  if (rule != Between::linear || place + 1 == values.end()) return *place;
  return std::lerp(*place, *std::min_element(place + 1, values.end()), exact - std::floor(exact));
}

}  // namespace filterbench::host
