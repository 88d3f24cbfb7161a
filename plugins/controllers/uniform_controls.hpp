#pragma once

#include "filterbench/actions.hpp"
#include "filterbench/random.hpp"

namespace filterbench {

/// Draws controls uniformly within a bound, or among its actions.
class UniformControls {
 public:
  explicit UniformControls(const ControlBound& bound) : bound_(bound) {}

  void draw(Random& random, Block controls) {
    const int p = controls.rows;
    if (const auto count = static_cast<double>(bound_.actions.size()); count > 0) {
      random.uniform(controls.row_range(0, 1));
      sweep(controls.columns,
            [&](Cursor at) { store_action(bound_, at, floor(count * at.load(controls, 0)), controls); });
      return;
    }
    if (bound_.shape == ControlBound::box) {
      random.uniform(controls);
      sweep(controls.columns, [&](Cursor at) {
        for (int i = 0; i < p; ++i)
          at.store(controls, i, bound_.limits[i] * (2.0 * at.load(controls, i) - 1.0));
      });
      return;
    }
    // Any p coordinates of a uniform point on the sphere in p + 2 dimensions are uniform in the ball.
    const Block normal = normal_.shape(p + 2, controls.columns);
    random.normal(normal);
    sweep(controls.columns, [&](Cursor at) {
      Pack squares = 0.0;
      for (int i = 0; i < normal.rows; ++i) squares += square(at.load(normal, i));
      for (int i = 0; i < p; ++i)
        at.store(controls, i, bound_.limits[i] * at.load(normal, i) * inverse_sqrt(squares));
    });
  }

 private:
  const ControlBound& bound_;
  Buffer normal_;
};

}  // namespace filterbench
