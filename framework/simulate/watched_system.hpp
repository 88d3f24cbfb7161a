// A system that notes where its f or h first has no value or slope. An episode that has failed is run again
// on it, so the check costs a sound run nothing.
#pragma once

#include <string>

#include "filterbench/system.hpp"

namespace filterbench::host {

class WatchedSystem final : public System {
 public:
  /// It writes to `finding` if that is empty. Only every `stride`-th point belongs to the episode.
  WatchedSystem(const System& system, int stride, std::string& finding);

  [[nodiscard]] const Map& transition() const override { return transition_; }
  [[nodiscard]] const Map& observation() const override { return observation_; }
  [[nodiscard]] Gaussians process_noise(double dt) const override { return system_.process_noise(dt); }
  [[nodiscard]] Gaussians observation_noise(double dt) const override {
    return system_.observation_noise(dt);
  }
  [[nodiscard]] const Sensor* sensor() const override { return system_.sensor(); }
  void known_inputs(int step, Random& random, Block out) const override {
    system_.known_inputs(step, random, out);
  }

 private:
  class WatchedMap final : public Map {
   public:
    WatchedMap(const WatchedSystem& owner, const Map& map, const char* letter, const Space& outputs)
        : owner_(owner), map_(map), letter_(letter), outputs_(outputs) {}

    void evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const override;
    void pull_back(const Step& step, ConstBlock x, Block value, Block jacobian) const override {
      map_.pull_back(step, x, value, jacobian);
    }

   private:
    [[nodiscard]] std::string describe(int output, int along, ConstBlock x, int column) const;

    const WatchedSystem& owner_;
    const Map& map_;
    const char* letter_;
    const Space& outputs_;
  };

  const System& system_;
  int stride_;
  std::string& finding_;
  WatchedMap transition_, observation_;
};

}  // namespace filterbench::host
