#pragma once

#include "closed_loop.hpp"
#include "registry/recipe.hpp"

namespace filterbench::host {

/// What the cells of one system share.
struct Stage {
  Recipe recipe;
  std::unique_ptr<const System> system;
  Setting setting;
  std::uint64_t seed = 0;
  int steps = 0, burn_in = 0;
  const Recording* recording = nullptr;
  std::vector<Recipe> measures;
  std::optional<Recipe> referee;

  /// With the system's own horizon. Null if the system refuses its parameters.
  static std::shared_ptr<Stage> of(const Recipe& recipe, std::uint64_t seed, Faults& faults) {
    auto stage = std::make_shared<Stage>();
    stage->recipe = recipe;
    stage->system = recipe.try_build<System>({}, faults);
    if (!stage->system) return nullptr;
    const Description& system = stage->system->description();
    stage->setting = {stage->system.get(), recipe.label, system.states.size(), indices(system.states.size())};
    stage->seed = seed;
    stage->steps = system.steps;
    stage->burn_in = system.burn_in;
    return stage;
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
