// The law of the observation given the state: its draws, its linearisation and its density, whether it is
// h(x) plus noise or a `Sensor` of the system's own. One instance per thread.
#pragma once

#include "filterbench/filter.hpp"
#include "filterbench/noise.hpp"
#include "filterbench/sensor.hpp"
#include "filterbench/tangent_map.hpp"

namespace filterbench {

class ObservationModel {
 public:
  /// `shape` is that of `linearised_noise`.
  explicit ObservationModel(const System& system, Noise::Shape shape = Noise::as_given)
      : system_(system),
        h_(system.observation(), system.description().states, system.description().channels),
        noise_(system, Noise::observation),
        linearised_(system, Noise::observation, shape) {}

  /// Whether the observation is `h` plus `linearised_noise`.
  [[nodiscard]] bool is_additive() const { return system_.sensor() == nullptr; }
  [[nodiscard]] const Map& h() const { return h_; }
  Noise& linearised_noise() { return linearised_; }

  /// Draws every channel into `y`, for each column of `x`.
  void draw(const Step& step, ConstBlock x, Random& random, Block y) {
    if (!is_additive()) return system_.sensor()->draw(step, x, random, y);
    h_.evaluate(step, x, y, {});
    noise_.add(step, x, random, y);
  }

  /// Reads the adjoints of `y`, which this `random` drew, and adds to those of `x` and of the controls.
  void pull_back_draw(const Step& step, ConstBlock x, Random random, Block y) {
    noise_.pull_back_add(step, x, random, y);
    h_.pull_back(step, x, y, {});
  }

  /// What is reported to the episodes whose states are `x`, which may be nothing. It lasts until the next
  /// call.
  Observation simulate(const Step& step, ConstBlock x, Random& random, Block y) {
    const Availability availability = system_.availability();
    const Block available = available_.shape(availability.map != nullptr ? y.rows : 0, x.columns);
    if (!available.empty()) availability.map->evaluate(step, x, available, {});
    present_.clear();
    for (int c = 0; c < y.rows; ++c) {
      if (available.empty() || availability.differs_by_episode || available(c, 0) != 0) present_.push_back(c);
    }
    if (present_.empty()) return {y, {}};
    draw(step, x, random, y);
    if (!system_.has_gaps()) return {y, present_};

    const Block chance = chance_.shape(1, x.columns);
    random.uniform(chance);
    sweep(x.columns, [&](Cursor at) {
      const Mask missed = at.load(chance, 0) > system_.description().detection_probability;
      for (const int c : present_) {
        const Mask is_gap = available.empty() ? missed : missed || at.load(available, c) == 0.0;
        // NaN now means a gap, so a value that is undefined must fail the episode in another way.
        const Pack value = at.load(y, c);
        at.store(y, c, select(is_gap, not_a_number, select(is_number(value), value, infinity)));
      }
    });
    return {y, present_, true};
  }

  /// Adds log p(y | x) to `log_weights` for every column of `x`, with the y and the inputs of one episode.
  void add_log_density(const Step& step, const Observation& y, int episode, ConstBlock x, Block log_weights) {
    const Observation own = y.of_episode(episode, own_channels_);
    if (own.present.empty()) return;
    const Step own_step = inputs_.select(step, episode);
    if (!is_additive()) return system_.sensor()->add_log_density(own_step, own, episode, x, log_weights);
    const Block predicted = predicted_.shape(y.values.rows, x.columns);
    h_.evaluate(own_step, x, predicted, {});
    noise_.add_log_density(
        own_step, x, own.present, [&](int c) { return y.values(c, episode); }, predicted, log_weights);
  }

 private:
  const System& system_;
  TangentMap h_;
  Noise noise_, linearised_;
  EpisodeInputs inputs_;
  std::vector<int> present_, own_channels_;
  Buffer predicted_, available_, chance_;
};

}  // namespace filterbench
