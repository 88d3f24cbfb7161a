// The loop of world, filter and controller, a stage at a time. Evaluation and training both drive it:
//
//   loop.start(first, count);
//   for (int k = 0;; ++k) {
//     loop.observe();            // the belief is now that of step k
//     if (k == steps) break;
//     loop.act();
//   }
//
// To score a smoother, call `smooth` after `start`. The same steps then show its smoothed beliefs.
#pragma once

#include "filterbench/controller.hpp"
#include "filterbench/history.hpp"
#include "filterbench/measure.hpp"
#include "filterbench/smoother.hpp"
#include "registry/matched.hpp"
#include "stopwatch.hpp"
#include "world.hpp"

namespace filterbench::host {

/// The parts among which a filter study's time is divided.
enum Part : std::uint8_t {
  system_part,
  filter_part,
  controller_part,
  measures_part,
  referee_part,
  part_count
};

/// Projects controls onto their bound.
template <Pass pass>
void enforce(const ControlBound& bound, ConstBlock wanted, Block controls) {
  sweep<pass>(controls.columns, [&](auto at) {
    NumberOf<decltype(at)> squares = 0.0;
    for (int i = 0; i < controls.rows && bound.shape == ControlBound::ball; ++i) {
      squares += square(at.load(wanted, i) * inverse_or_zero(bound.limits[i]));
    }
    const auto scale = inverse_sqrt(select(plain(squares) > 1.0, squares, 1.0));
    for (int i = 0; i < controls.rows; ++i) {
      const auto u = at.load(wanted, i) * scale;
      at.store(controls, i,
               select(plain(u) > bound.limits[i], bound.limits[i],
                      select(plain(u) < -bound.limits[i], -bound.limits[i], u)));
    }
  });
}

class ClosedLoop {
 public:
  enum Role : bool { subject, referee };

  /// The controller and the referee may be null. The controller has the filter's model.
  ClosedLoop(const System& system, std::unique_ptr<World> world, const Streams& streams,
             std::unique_ptr<Filter> filter, std::unique_ptr<Controller> controller,
             std::unique_ptr<Filter> referee_filter);

  void start(int first_episode, int episodes);
  void observe();
  void act();
  /// Runs a smoother to the step `last` and back, and returns the world to step 0. It leaves a filter as it
  /// is.
  void smooth(int last);

  /// Each belief is on the states of its own filter's model.
  [[nodiscard]] Scene scene(Role role) const;
  [[nodiscard]] const ModelMatch& match(Role role) const { return followers_[role].match; }
  [[nodiscard]] bool has_referee() const { return followers_.size() > 1; }
  [[nodiscard]] World& world() const { return *world_; }
  [[nodiscard]] const Observation& observation() const { return observation_; }
  /// The latest controls as the controller asked for them, before the bound.
  [[nodiscard]] ConstBlock wanted_controls() const { return wanted_.block(); }
  [[nodiscard]] Filter& filter() const { return *followers_[subject].filter; }
  [[nodiscard]] Controller& controller() const { return *controller_; }

  Stopwatch stopwatch{part_count};
  bool wants_innovations = false;  ///< in the scenes of the filters that give them

 private:
  struct Follower {
    ModelMatch match;
    std::unique_ptr<Filter> filter;
    Random stream;
    Part part;
    bool gives_innovations = filter->traits().gives_innovations;
    Buffer log_likelihood{}, storage{};
    Innovations innovations{};
  };

  /// A smoother's steps are taken twice: to filter them, and to show the result beside the truth.
  enum class Round : std::uint8_t { only, first, second };

  [[nodiscard]] bool is_due(const Follower& follower) const {
    return round_ == Round::only || (follower.part == filter_part) == (round_ == Round::first);
  }
  void update(Follower& follower, const Step& step);
  /// Keeps a block in the first round, and restores it in the second.
  void carry(Block block);

  /// A filter draws at the start, in updates and in predictions, each from its own counters.
  [[nodiscard]] Random draws(const Follower& follower, int stage) const {
    return follower.stream.at(first_episode_, stage);
  }

  const ControlBound& bound_;
  std::unique_ptr<World> world_;
  std::unique_ptr<Controller> controller_;
  Random controller_stream_;
  std::vector<Follower> followers_;
  int first_episode_ = 0;
  Observation observation_;
  Buffer wanted_, controls_;
  Round round_ = Round::only;
  PackedBlocks carried_;
  int restored_ = 0;
  Belief smoothed_;
};

}  // namespace filterbench::host
