// A system that notes where one of its formulas first has no value or slope. An episode that has failed is
// run again on it, so the check costs a sound run nothing.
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
  [[nodiscard]] CovarianceMap process_covariance() const override { return process_covariance_.watched(); }
  [[nodiscard]] CovarianceMap observation_covariance() const override {
    return observation_covariance_.watched();
  }
  [[nodiscard]] const Disturbance* disturbance() const override {
    return system_.disturbance() != nullptr ? &disturbance_ : nullptr;
  }
  [[nodiscard]] Availability availability() const override { return system_.availability(); }
  [[nodiscard]] const Sensor* sensor() const override { return system_.sensor(); }
  void known_inputs(int step, Random& random, Block out) const override {
    system_.known_inputs(step, random, out);
  }

 private:
  class WatchedMap final : public Map {
   public:
    /// `outputs` names them, unless it is null.
    WatchedMap(const WatchedSystem& owner, const Map* map, const char* letter, const Space* outputs)
        : owner_(owner), map_(map), letter_(letter), outputs_(outputs) {}

    void evaluate(const Step& step, ConstBlock x, Block value, Block jacobian) const override;
    void pull_back(const Step& step, ConstBlock x, Block value, Block jacobian) const override {
      map_->pull_back(step, x, value, jacobian);
    }

   private:
    const WatchedSystem& owner_;
    const Map* map_;
    const char* letter_;
    const Space* outputs_;
  };

  struct WatchedCovariance {
    CovarianceMap original;
    WatchedMap map;

    WatchedCovariance(const WatchedSystem& owner, CovarianceMap given, const char* letter, const Space& space)
        : original(given),
          map(owner, given.map, letter, given.entries == Entries::variances ? &space : nullptr) {}
    [[nodiscard]] CovarianceMap watched() const {
      return {original.map != nullptr ? &map : nullptr, original.entries, original.depends_on_state};
    }
  };

  class WatchedDisturbance final : public Disturbance {
   public:
    explicit WatchedDisturbance(const WatchedSystem& owner) : owner_(owner) {}

    void draw(const Step& step, ConstBlock x, Random& random, Block next) const override;
    void pull_back(const Step& step, ConstBlock x, Random& random, Block next) const override {
      owner_.system_.disturbance()->pull_back(step, x, random, next);
    }
    [[nodiscard]] CovarianceMap covariance() const override {
      return owner_.disturbance_covariance_.watched();
    }
    [[nodiscard]] std::vector<Substep> substeps(const Step& step, ConstBlock typical) const override {
      return owner_.system_.disturbance()->substeps(step, typical);
    }

   private:
    const WatchedSystem& owner_;
  };

  /// Notes the first finite point of `x` with an output or a slope that is not.
  void inspect(const Step& step, ConstBlock x, ConstBlock value, ConstBlock jacobian,
               const std::function<std::string(int output)>& formula) const;
  /// A channel without noise has no density. `varying` holds the values of `observation_covariance`.
  void inspect_exact_channels(const Step& step, ConstBlock x, ConstBlock varying) const;
  /// The states and inputs of a column, for a message.
  [[nodiscard]] std::string point(const Step& step, ConstBlock x, int column) const;

  const System& system_;
  int stride_;
  std::string& finding_;
  WatchedMap transition_, observation_;
  WatchedCovariance process_covariance_, observation_covariance_, disturbance_covariance_;
  WatchedDisturbance disturbance_{*this};
};

}  // namespace filterbench::host
