// Discrete controls. An action's number is its place in `ControlBound::actions`, and NaN stands for none.
#pragma once

#include "filterbench/algebra/sweep.hpp"
#include "filterbench/system.hpp"

namespace filterbench {

/// By Euclidean distance; the first wins a tie.
inline Pack nearest_action(const ControlBound& bound, Cursor at, ConstBlock controls) {
  Pack nearest = not_a_number, shortest = infinity;
  for (double number = 0; const auto& action : bound.actions) {
    Pack distance = 0.0;
    for (int i = 0; i < controls.rows; ++i) {
      // Not from far outside the actions, where rounding would make all of them equally near.
      const double reach = 1e6 * bound.limits[i];
      distance += square(min(max(at.load(controls, i), -reach), reach) - action[i]);
    }
    nearest = select(distance < shortest, number++, nearest);
    shortest = min(shortest, distance);
  }
  return nearest;
}

inline void store_action(const ControlBound& bound, Cursor at, Pack chosen, Block controls) {
  for (int i = 0; i < controls.rows; ++i) {
    Pack control = not_a_number;
    for (double number = 0; const auto& action : bound.actions)
      control = select(chosen == number++, action[i], control);
    at.store(controls, i, control);
  }
}

}  // namespace filterbench
