#pragma once

#include "closed_loop.hpp"
#include "registry/plugin_spec.hpp"

namespace filterbench::host {

/// What the cells of one system share.
struct Testbed {
  PluginSpec spec;
  std::unique_ptr<const System> system;
  Setting setting;
  std::uint64_t seed = 0;
  int steps = 0, burn_in = 0;
  const Recording* recording = nullptr;
  std::vector<PluginSpec> measures;
  std::optional<PluginSpec> referee;

  /// With the system's own horizon. Null if the system refuses its parameters.
  static std::shared_ptr<Testbed> of(const PluginSpec& spec, std::uint64_t seed, Faults& faults) {
    auto testbed = std::make_shared<Testbed>();
    testbed->spec = spec;
    testbed->system = spec.try_build<System>({}, faults);
    if (!testbed->system) return nullptr;
    const Description& system = testbed->system->description();
    testbed->setting = {testbed->system.get(), spec.label, system.states.size(),
                        indices(system.states.size())};
    testbed->seed = seed;
    testbed->steps = system.steps;
    testbed->burn_in = system.burn_in;
    return testbed;
  }

  /// The controller and the referee may be null. `stand_in` makes the truth in place of the system.
  [[nodiscard]] ClosedLoop loop(Phase phase, std::unique_ptr<Filter> filter,
                                std::unique_ptr<Controller> controller,
                                std::unique_ptr<Filter> referee_filter = nullptr,
                                const System* stand_in = nullptr) const {
    const Streams streams(seed, phase);
    std::unique_ptr<World> world;
    if (recording != nullptr) {
      world = std::make_unique<Replay>(*system, *recording);
    } else {
      world = std::make_unique<Simulation>(stand_in != nullptr ? *stand_in : *system, streams);
    }
    return {*system,           std::move(world),      streams,
            std::move(filter), std::move(controller), std::move(referee_filter)};
  }
};

}  // namespace filterbench::host
