#include "closed_loop.hpp"

#include "filterbench/actions.hpp"

namespace filterbench::host {
namespace {

void snap_to_actions(const ControlBound& bound, ConstBlock wanted, Block controls) {
  sweep(controls.columns,
        [&](Cursor at) { store_action(bound, at, nearest_action(bound, at, wanted), controls); });
}

}  // namespace

ClosedLoop::ClosedLoop(const System& system, std::unique_ptr<World> world, const Streams& streams,
                       std::unique_ptr<Filter> filter, std::unique_ptr<Controller> controller,
                       std::unique_ptr<Filter> referee_filter)
    : bound_(system.description().bound),
      world_(std::move(world)),
      controller_(std::move(controller)),
      controller_stream_(streams.controller) {
  const auto follow = [&](std::unique_ptr<Filter> own, const Random& stream, Part part) {
    followers_.push_back({MatchedFilter::match_of(*own, system.description()), std::move(own), stream, part});
  };
  follow(std::move(filter), streams.filter, filter_part);
  if (referee_filter) follow(std::move(referee_filter), streams.referee, referee_part);
  if (controller_ && !match(subject).has_same_inputs())
    controller_ = std::make_unique<MatchedController>(std::move(controller_), match(subject));
}

void ClosedLoop::start(int first_episode, int episodes) {
  first_episode_ = first_episode;
  round_ = Round::only;
  world_->start(first_episode, episodes);
  const auto controls = static_cast<int>(bound_.limits.size());
  fill(wanted_.shape(controls, episodes), 0);
  fill(controls_.shape(controls, episodes), 0);
  stopwatch.lap(system_part);
  for (Follower& follower : followers_) {
    follower.log_likelihood.shape(1, episodes);
    follower.filter->start(episodes, draws(follower, 0));
    stopwatch.lap(follower.part);
  }
}

void ClosedLoop::smooth(int last) {
  Smoother* smoother = filter().smoother();
  if (smoother == nullptr) return;
  round_ = Round::first;
  carried_.clear();
  for (int k = 0; k <= last; ++k) {
    if (k > 0) act();
    observe();
  }
  smoother->smooth(draws(followers_[subject], 2 * last + 2));
  stopwatch.lap(filter_part);
  round_ = Round::second;
  restored_ = 0;
  world_->start(first_episode_, controls_.block().columns);
  fill(controls_.block(), 0);
}

void ClosedLoop::carry(Block block) {
  if (round_ == Round::first) carried_.push_back(block);
  if (round_ == Round::second) carried_.load(restored_++, block);
}

void ClosedLoop::observe() {
  observation_ = world_->observe();
  const Step step = world_->arrival();
  stopwatch.lap(system_part);
  for (Follower& follower : followers_) {
    update(follower, step);
    if (round_ != Round::only && follower.part == filter_part) {
      if (!observation_.present.empty()) carry(follower.log_likelihood.block());
      if (!follower.innovations.values.empty()) carry(follower.storage.block());
      if (round_ == Round::second) smoothed_ = filter().smoother()->smoothed(step.index);
    }
    stopwatch.lap(follower.part);
  }
}

void ClosedLoop::update(Follower& follower, const Step& step) {
  const Block log_likelihood = follower.log_likelihood.block();
  const auto channels = static_cast<int>(observation_.present.size());
  const bool forecasts = wants_innovations && follower.gives_innovations && channels > 0;
  fill(log_likelihood, 0);
  follower.innovations =
      forecasts ? Innovations::in(follower.storage, channels, log_likelihood.columns) : Innovations();
  if (!is_due(follower)) return;
  if (channels == 0)
    std::ignore = follower.filter->belief();  // a prediction that it has put off is on its own clock
  if (forecasts) {
    follower.filter->innovations(step, observation_, follower.innovations);
    stopwatch.lap(measures_part);
  }
  if (channels > 0)
    follower.filter->update(step, observation_, draws(follower, 2 * step.index + 1), log_likelihood);
}

void ClosedLoop::act() {
  const Step step = world_->departure(controls_.block());
  if (controller_ && round_ != Round::second) {
    controller_->decide(world_->departure({}), filter().belief(),
                        controller_stream_.at(first_episode_, step.index), wanted_.block());
    bound_.actions.empty() ? enforce<forward>(bound_, wanted_.block(), controls_.block())
                           : snap_to_actions(bound_, wanted_.block(), controls_.block());
    stopwatch.lap(controller_part);
  }
  controller_ ? carry(controls_.block()) : world_->recall(controls_.block());
  for (Follower& follower : followers_) {
    if (!is_due(follower)) continue;
    follower.filter->predict(step, draws(follower, 2 * step.index + 2));
    // Innovations are not on its clock, so they must find no prediction that it has put off.
    if (wants_innovations && follower.gives_innovations) std::ignore = follower.filter->belief();
    stopwatch.lap(follower.part);
  }
  world_->advance(controls_.block());
}

Scene ClosedLoop::scene(Role role) const {
  const Follower& follower = followers_[static_cast<std::size_t>(role)];
  return {is_due(follower) ? follower.filter->belief() : smoothed_,
          world_->truth(),
          controls_.block(),
          follower.log_likelihood.block(),
          has_referee() ? followers_[1].filter->belief() : Belief{},
          world_->arrival(),
          observation_.present,
          {},
          {},
          follower.innovations};
}

}  // namespace filterbench::host
