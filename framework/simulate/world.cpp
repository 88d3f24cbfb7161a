#include "world.hpp"

#include "filterbench/sensor.hpp"

namespace filterbench::host {

void World::reset(int episodes) {
  index_ = 0;
  truth_.shape(description_.states.size(), episodes);
  known_.shape(static_cast<int>(description_.known.size()), episodes);
  observed_.shape(description_.channels.size(), episodes);
}

Simulation::Simulation(const System& system, const Streams& streams)
    : World(system), streams_(streams), noises_(system), channels_(indices(description_.channels.size())) {}

void Simulation::start(int first_episode, int episodes) {
  reset(episodes);
  first_episode_ = first_episode;
  Random random = streams_.initial.at(first_episode, 0);
  sampler_.draw_prior(description_, random, truth_.block());
  draw_known_inputs();
}

Observation Simulation::observe() {
  if (!is_observed()) return {observed_.block(), {}};
  const Step step = arrival();
  Random random = streams_.observation.at(first_episode_, index_);
  if (const Sensor* sensor = system_.sensor()) {
    sensor->draw(step, truth(), random, observed_.block());
  } else {
    system_.observation().evaluate(step, truth(), observed_.block(), {});
    sampler_.add(noises_.observation(step.dt, channels_), random, observed_.block());
  }
  return {observed_.block(), channels_};
}

void Simulation::advance(ConstBlock controls) {
  const Step step = departure(controls);
  system_.transition().evaluate(step, truth(), next_.shape(truth().rows, truth().columns), {});
  std::swap(truth_, next_);
  Random random = streams_.process.at(first_episode_, index_++);
  sampler_.add(noises_.process(step.dt), random, truth_.block());
  draw_known_inputs();
}

void Simulation::draw_known_inputs() {
  Random random = streams_.known.at(first_episode_, 0);
  system_.known_inputs(index_, random, known_.block());
}

Replay::Replay(const System& system, const Recording& recording) : World(system), recording_(recording) {
  const auto& names = description_.states.names;
  for (const auto& [state, column] : recording.truth)
    truth_rows_.push_back(static_cast<int>(std::ranges::find(names, state) - names.begin()));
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

void Replay::advance(ConstBlock /*controls*/) {
  ++index_;
  read_row();
}

void Replay::read_row() {
  for (int i = 0; i < std::ssize(truth_rows_); ++i)
    fill(truth_.block().row_range(truth_rows_[i], 1), recording_.truth[i].second[index_]);
  for (int i = 0; i < std::ssize(recording_.known); ++i)
    fill(known_.block().row_range(i, 1), recording_.known[i][index_]);
}

}  // namespace filterbench::host
