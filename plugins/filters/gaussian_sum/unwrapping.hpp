// Makes the angles that a map gives for a component's sigma points continuous with one another.
//
// A map may return any equivalent of an angle, and the images of a wide belief may truly lie many turns
// apart. Each image is therefore moved by whole turns to the value reached by following the map along the
// line from the centre to its point.
#pragma once

#include "sigma_points.hpp"

namespace filterbench::sigma_points {

class Unwrapping {
 public:
  /// The first point of `images` is the centre.
  void apply(const Map& map, const Step& step, Periods periods, const Images& images);

 private:
  int plan_strides(Periods periods, const Images& images, int point);
  void follow(const Map& map, const Step& step, Periods periods, const Images& images, int point,
              int strides);

  Buffer jacobians_, strides_, reached_, waypoints_, values_;
};

}  // namespace filterbench::sigma_points
