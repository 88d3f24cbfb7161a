#include "world.hpp"

namespace filterbench::host {

void World::reset(int episodes) {
  index_ = 0;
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
  ++index_;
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

Replay::Replay(const System& system, const Recording& recording) : World(system), recording_(recording) {
  for (const auto& [state, columns] : recording.truth)
    truth_states_.push_back(description_.states.find(state));
}

double Replay::time(int step) const {
  return recording_.times.empty() ? World::time(step) : recording_.times[step];
}

double Replay::interval(int step) const {
  return step + 1 < std::ssize(recording_.times) ? time(step + 1) - time(step) : World::interval(step);
}

void Replay::start(int /*first_episode*/, int episodes) {
  reset(episodes);
  fill(truth_.block(), not_a_number);
  read_row();
}

Observation Replay::observe() {
  present_.clear();
  for (int c = 0; c < std::ssize(recording_.observations) && is_observed(); ++c) {
    const double value = recording_.observations[c][index_];
    fill(observed_.block().row_range(c, 1), value);
    if (!std::isnan(value)) present_.push_back(c);
  }
  return {observed_.block(), present_};
}

void Replay::recall(Block controls) const {
  fill(controls, 0);
  for (int i = 0; i < std::ssize(recording_.controls); ++i)
    fill(controls.row_range(i, 1), recording_.controls[i][index_]);
}

void Replay::advance(ConstBlock controls) {
  controls_.assign(controls);
  ++index_;
  read_row();
}

void Replay::read_row() {
  for (std::size_t t = 0; t < truth_states_.size(); ++t) {
    const auto value = [&](std::size_t i) { return recording_.truth[t].second[i][index_]; };
    const std::vector<int>& states = truth_states_[t];
    const bool is_quaternion = recording_.truth[t].second.size() > states.size();
    const Vector3<double> rotation = is_quaternion
                                         ? rotation_vector<double>({value(0), {value(1), value(2), value(3)}})
                                         : Vector3<double>();
    for (std::size_t i = 0; i < states.size(); ++i)
      fill(truth_.block().row_range(states[i], 1), is_quaternion ? rotation[i] : value(i));
  }
  for (int i = 0; i < std::ssize(recording_.known); ++i)
    fill(known_.block().row_range(i, 1), recording_.known[i][index_]);
}

}  // namespace filterbench::host
