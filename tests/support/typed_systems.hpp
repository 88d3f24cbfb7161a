// Small typed systems, and what their maps compute.
#pragma once

#include "checks.hpp"

namespace filterbench::testing {

/// Two states that stay as they are, with some keys changed. Null removes a key.
inline Json typed(const Json& changes) {
  Json system = R"({"type": "equations", "states": ["a", "b"], "next": ["a", "b"], "observe": ["a"],
                    "Q": [[0, 0], [0, 0]], "R": 1, "prior": [[1, 0], [0, 1]]})"_j;
  system.merge_patch(changes);
  return system;
}

/// A map's values at one point, followed by its Jacobian.
inline std::vector<double> linearisation(const Map& map, int outputs, const std::vector<double>& point,
                                         const Step& step = {}) {
  const auto n = static_cast<int>(point.size());
  Buffer x(n, 1), out(outputs * (1 + n), 1);
  for (int i = 0; i < n; ++i) x.block()(i, 0) = point[i];
  map.evaluate(step, x.block(), out.block().row_range(0, outputs),
               out.block().row_range(outputs, outputs * n));
  std::vector<double> numbers;
  for (int i = 0; i < out.block().rows; ++i) numbers.push_back(out.block()(i, 0));
  return numbers;
}

inline std::string fault_in(const Json& changes) {
  return refusal(
      {{"systems", Json::array({typed(changes)})}, {"filters", {"ekf"}}, {"episodes", 1}, {"steps", 1}});
}

}  // namespace filterbench::testing
