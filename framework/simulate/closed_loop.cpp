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

void ClosedLoop::observe() {
  observation_ = world_->observe();
  stopwatch.lap(system_part);
  const Step step = world_->arrival();
  for (Follower& follower : followers_) {
    fill(follower.log_likelihood.block(), 0);
    if (observation_.present.empty()) {
      std::ignore = follower.filter->belief();  // a prediction that it has put off is on its own clock
    } else {
      follower.filter->update(step, observation_, draws(follower, 2 * step.index + 1),
                              follower.log_likelihood.block());
    }
    stopwatch.lap(follower.part);
  }
}

void ClosedLoop::act() {
  const Step step = world_->departure(controls_.block());
  if (controller_) {
    controller_->decide(world_->departure({}), filter().belief(),
                        controller_stream_.at(first_episode_, step.index), wanted_.block());
    bound_.actions.empty() ? enforce<forward>(bound_, wanted_.block(), controls_.block())
                           : snap_to_actions(bound_, wanted_.block(), controls_.block());
    stopwatch.lap(controller_part);
  } else {
    world_->recall(controls_.block());
  }
  for (Follower& follower : followers_) {
    follower.filter->predict(step, draws(follower, 2 * step.index + 2));
    stopwatch.lap(follower.part);
  }
  world_->advance(controls_.block());
}

Scene ClosedLoop::scene(Role role) const {
  const Follower& follower = followers_[static_cast<std::size_t>(role)];
  return {follower.filter->belief(),
          world_->truth(),
          controls_.block(),
          follower.log_likelihood.block(),
          has_referee() ? followers_[1].filter->belief() : Belief{},
          world_->arrival(),
          observation_.present};
}

}  // namespace filterbench::host
