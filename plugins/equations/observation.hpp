// How a typed system is observed: "observe", its noise, and when it reports.
#pragma once

#include "filterbench/sensor.hpp"
#include "typed_noise.hpp"

namespace filterbench::equations {

class Observation {
 public:
  /// `system` is the one that holds this, and need only have its description yet.
  Observation(FormulaReader& reader, const System& system);

  [[nodiscard]] const Map& map() const { return *map_; }
  [[nodiscard]] const Sensor* sensor() const { return sensor_.get(); }
  /// Unless there is a sensor.
  [[nodiscard]] const AdditiveNoise& noise() const { return noise_; }
  [[nodiscard]] Availability availability() const { return {available_.get(), differs_by_episode_}; }

 private:
  void read_scale(FormulaReader& reader, const System& system, const std::string& law);
  void take_noise(const FormulaReader& reader, const std::string& parameter, const NoiseTerms& terms);

  std::unique_ptr<const Map> map_, scale_, available_;
  std::unique_ptr<const Sensor> sensor_;
  AdditiveNoise noise_;
  bool differs_by_episode_ = false;
};

}  // namespace filterbench::equations
