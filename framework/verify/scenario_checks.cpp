// A filter on a system of the user's, where no answer is known: it must stay valid, and be repeatable.
#include "plan/cell.hpp"
#include "trial.hpp"

namespace filterbench::host {
namespace {

/// A cell's first episodes. A controller that would need training is left out.
class CellTrial {
 public:
  static constexpr int batch = 5, watched = 3;

  explicit CellTrial(const Cell& cell)
      : work_(std::get<FilterWork>(cell.work)),
        testbed_(*work_.testbed),
        filter_(work_.filter.with_models()),
        controller_(work_.controller && !cell.training ? std::optional(work_.controller->with_models())
                                                       : std::nullopt),
        loop_(testbed_.loop(Phase::pilot, filter_.build<Filter>(testbed_.setting()),
                            controller_ ? controller_->build<Controller>(testbed_.setting()) : nullptr)) {}

  void start(int first_episode = 0, int episodes = batch, int steps = 20) {
    first_episode_ = first_episode, episodes_ = episodes, index_ = 0;
    loop_.start(first_episode, episodes);
    inspect("after the start");
    loop_.smooth(std::min(steps, testbed_.steps_of(first_episode)));
  }

  /// Does nothing once the episodes have ended.
  void take_step() {
    if (index_ > testbed_.steps) return;
    if (index_ > 0) loop_.act();
    loop_.observe();
    inspect(fmt::format("at step {}", index_++));
  }

  Numbers run(int first_episode = 0, int episodes = batch, int steps = 20) {
    start(first_episode, episodes, steps);
    for (int k = 0; k <= steps; ++k) take_step();
    return record();
  }

  /// Of the watched episode.
  [[nodiscard]] Numbers record() const {
    const Scene scene = loop_.scene(ClosedLoop::subject);
    const int episode = watched - first_episode_;
    return numbers_of(estimate_of(scene.belief, episode, model(), scene.log_likelihood(0, episode)));
  }

 private:
  [[nodiscard]] const Description& model() const {
    return (filter_.assumed ? *filter_.assumed : *testbed_.system).description();
  }

  void inspect(const std::string& when) const {
    demand_valid_belief(loop_.scene(ClosedLoop::subject).belief, loop_.filter().traits().form, episodes_,
                        model().states.size(), when);
  }

  const FilterWork& work_;
  Testbed testbed_;
  PluginSpec filter_;
  std::optional<PluginSpec> controller_;
  ClosedLoop loop_;
  int first_episode_ = 0, episodes_ = 0, index_ = 0;
};

void demand_same_result(const Cell& cell) {
  CellTrial trial(cell);
  const Numbers first = trial.run();
  demand(same_bits(first, CellTrial(cell).run()), "two instances give different results");
  trial.run(2, 2, 7);
  demand(same_bits(first, trial.run()), "the result depends on the episodes that it ran before");
}

void demand_independent_episodes(const Cell& cell) {
  CellTrial trial(cell);
  demand(same_bits(trial.run(), trial.run(CellTrial::watched, 1)),
         "an episode gives another result alone than among others");
}

void demand_independent_instances(const Cell& cell) {
  constexpr int steps = 10;
  const auto alone = [&] { return CellTrial(cell).run(0, CellTrial::batch, steps); };
  CellTrial trial(cell), other(cell);
  trial.start(0, CellTrial::batch, steps), other.start(9, 2, steps);
  for (int k = 0; k <= steps; ++k) trial.take_step(), other.take_step();
  const Numbers in_turns = trial.record();
  demand(same_bits(in_turns, alone()), "two instances that take turns disturb each other");
  demand_thread_safety(alone);
}

}  // namespace

std::vector<Check> scenario_checks(const Cell& cell) {
  if (const auto* broken = std::get_if<BrokenWork>(&cell.work))
    return {
        {"it can be built", "its constructor or the system's", [=] { demand(false, "{}", broken->cause); }}};
  return {
      {"a valid belief for up to 200 steps", "its model or its sizes are not those of this system",
       [&] { CellTrial(cell).run(0, CellTrial::batch, 200); }},
      {"the same result twice", shared_state, [&] { demand_same_result(cell); }},
      {"episodes are independent", shared_state, [&] { demand_independent_episodes(cell); }},
      {"instances and threads are independent", shared_state, [&] { demand_independent_instances(cell); }}};
}

}  // namespace filterbench::host
