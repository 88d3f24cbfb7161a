// The costs of a batch of episodes, with nothing stored for a backward pass.
#pragma once

#include "episode_cost.hpp"
#include "simulate/closed_loop.hpp"

namespace filterbench::host {

struct Rollout {
  ClosedLoop loop;
  EpisodeCost cost;

  const EpisodeCost& run(int first_episode, int episodes) {
    loop.start(first_episode, episodes);
    for (int k = 0;; ++k) {
      loop.observe();
      cost.add(k, loop.scene(ClosedLoop::subject));
      if (k == cost.steps()) return cost;
      loop.act();
    }
  }
};

}  // namespace filterbench::host
