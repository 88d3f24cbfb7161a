#pragma once

#include "closed_loop.hpp"
#include "registry/plugin_spec.hpp"
#include "replay.hpp"

namespace filterbench::host {

/// What the cells of one system share.
struct TestbedSpec {
  PluginSpec spec;  ///< of the system
  std::uint64_t seed = 0;
  int steps = 0, burn_in = 0;  ///< the steps are those of the longest episode
  std::shared_ptr<const Recording> recording{};
  std::vector<int> states_with_truth{};
  std::vector<PluginSpec> measures{};
  std::optional<PluginSpec> referee{};
  std::vector<int> shared_states{};  ///< those that every filter's model has, if that is not all

  [[nodiscard]] int steps_of(int episode) const {
    return recording ? recording->episode(episode).steps : steps;
  }
  /// The mean over the episodes.
  [[nodiscard]] double usual_steps() const { return recording ? recording->usual_steps() : steps; }
};

/// The same, with the system built.
struct Testbed : TestbedSpec {
  std::unique_ptr<const System> system;

  /// Of one that has been planned.
  explicit Testbed(const TestbedSpec& planned) : Testbed(planned, planned.spec.build<System>({})) {}
  Testbed(TestbedSpec planned, std::unique_ptr<const System> built)
      : TestbedSpec(std::move(planned)), system(std::move(built)) {}

  /// With the system's own horizon. Null if the system refuses its parameters.
  static std::shared_ptr<Testbed> of(const PluginSpec& spec, std::uint64_t seed, Faults& faults) {
    auto system = spec.try_build<System>({}, faults);
    if (!system) return nullptr;
    const Description& usual = system->description();
    return std::make_shared<Testbed>(
        TestbedSpec{spec, seed, usual.steps, usual.burn_in, nullptr, indices(usual.states.size())},
        std::move(system));
  }

  [[nodiscard]] Setting setting() const {
    return {system.get(), spec.label, system->description().states.size(), states_with_truth};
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
