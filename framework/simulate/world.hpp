// The truth behind a batch of episodes, simulated or recorded. Only the host and the measures see it.
#pragma once

#include "filterbench/observation_model.hpp"
#include "filterbench/transition.hpp"
#include "streams.hpp"

namespace filterbench::host {

class World {
 public:
  virtual ~World() = default;

  virtual void start(int first_episode, int episodes) = 0;
  /// No channel is present at a step that is not observed.
  virtual Observation observe() = 0;
  virtual void advance(ConstBlock controls) = 0;
  /// The controls of the current step, for a world that no controller steers.
  virtual void recall(Block controls) const { fill(controls, 0); }

  /// For a step of this batch that is past: each reads the adjoints of what was drawn from the true state
  /// `x`, and adds to those of `x` and of the controls.
  virtual void pull_back_advance(const Step& /*step*/, ConstBlock /*x*/, Block /*next*/) {
    throw std::logic_error("a recording is not differentiable");
  }
  virtual void pull_back_observe(const Step& /*step*/, ConstBlock /*x*/, Block /*y*/) {
    throw std::logic_error("a recording is not differentiable");
  }

  /// The current step as an observation sees it.
  [[nodiscard]] Step arrival() const {
    return {index_, time_, since_last_, controls_.block(), known_.block()};
  }
  /// The current step as a transition sees it.
  [[nodiscard]] Step departure(ConstBlock controls) const {
    return {index_, time_, until_next_, controls, known_.block()};
  }
  [[nodiscard]] ConstBlock truth() const { return truth_.block(); }

 protected:
  explicit World(const System& system) : system_(system), description_(system.description()) {}

  [[nodiscard]] bool is_observed() const { return index_ > 0 || description_.observed_at_start; }
  void reset(int episodes);
  /// At the system's own dt.
  void turn_to(int index) { index_ = index, time_ = index * description_.dt; }

  const System& system_;
  const Description& description_;
  int index_ = 0;
  double time_ = 0, since_last_ = description_.dt, until_next_ = description_.dt;
  Buffer truth_, known_, observed_;
  Buffer controls_;  ///< those that led here
};

class Simulation final : public World {
 public:
  Simulation(const System& system, const Streams& streams);

  void start(int first_episode, int episodes) override;
  Observation observe() override;
  void advance(ConstBlock controls) override;
  void pull_back_advance(const Step& step, ConstBlock x, Block next) override;
  void pull_back_observe(const Step& step, ConstBlock x, Block y) override;

 private:
  void draw_known_inputs();

  Streams streams_;
  Transition transition_;
  ObservationModel observation_;
  Sampler sampler_;
  int first_episode_ = 0;
  Buffer next_;
};

}  // namespace filterbench::host
