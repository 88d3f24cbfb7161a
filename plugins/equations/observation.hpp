// How a typed system is observed: "observe" and its noise.
#pragma once

#include "filterbench/sensor.hpp"
#include "typed_noise.hpp"

namespace filterbench::equations {

class Observation {
 public:
  /// `system` is the one that holds this, and need only have its description yet.
  Observation(const Arguments& arguments, Worksheet& sheet, const System& system);

  [[nodiscard]] const Map& map() const { return *map_; }
  [[nodiscard]] const Sensor* sensor() const { return sensor_.get(); }
  /// Unless there is a sensor.
  [[nodiscard]] Gaussians noise(double dt) const { return r_->over(dt); }

 private:
  std::unique_ptr<const Map> map_, scale_;
  std::unique_ptr<const Sensor> sensor_;
  std::optional<TypedNoise> r_;
};

}  // namespace filterbench::equations
