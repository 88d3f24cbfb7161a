#include "world.hpp"

namespace filterbench::host {

void World::reset(int episodes) {
  turn_to(0);
  truth_.shape(description_.states.size(), episodes);
  known_.shape(static_cast<int>(description_.known.size()), episodes);
  observed_.shape(description_.channels.size(), episodes);
  fill(controls_.shape(description_.controls.size(), episodes), 0);
}

Simulation::Simulation(const System& system, const Streams& streams)
    : World(system), streams_(streams), transition_(system), observation_(system) {}

void Simulation::start(int first_episode, int episodes) {
  reset(episodes);
  first_episode_ = first_episode;
  Random random = streams_.initial.at(first_episode, 0);
  sampler_.draw_prior(description_, random, truth_.block());
  draw_known_inputs();
}

Observation Simulation::observe() {
  if (!is_observed()) return {observed_.block(), {}};
  Random random = streams_.observation.at(first_episode_, index_);
  return observation_.simulate(arrival(), truth(), random, observed_.block());
}

void Simulation::advance(ConstBlock controls) {
  Random random = streams_.process.at(first_episode_, index_);
  transition_.draw(departure(controls_.assign(controls)), truth(), random,
                   next_.shape(truth().rows, truth().columns));
  std::swap(truth_, next_);
  turn_to(index_ + 1);
  draw_known_inputs();
}

void Simulation::pull_back_advance(const Step& step, ConstBlock x, Block next) {
  transition_.pull_back_draw(step, x, streams_.process.at(first_episode_, step.index), next);
}

void Simulation::pull_back_observe(const Step& step, ConstBlock x, Block y) {
  observation_.pull_back_draw(step, x, streams_.observation.at(first_episode_, step.index), y);
}

void Simulation::draw_known_inputs() {
  Random random = streams_.known.at(first_episode_, 0);
  system_.known_inputs(index_, random, known_.block());
}

}  // namespace filterbench::host
