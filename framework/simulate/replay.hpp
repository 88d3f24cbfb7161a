// A recorded episode as a world. Every episode of a batch replays that of the first.
#pragma once

#include "logs/recording.hpp"
#include "world.hpp"

namespace filterbench::host {

class Replay final : public World {
 public:
  /// They must have been matched (logs/log_match.hpp).
  Replay(const System& system, const Recording& recording) : World(system), recording_(recording) {}

  void start(int first_episode, int episodes) override;
  Observation observe() override;
  void advance(ConstBlock controls) override;
  void recall(Block controls) const override;

 private:
  struct Source {
    int place;
    const double* values;
  };

  struct Truth {
    const LogSeries* series;
    std::vector<int> states;
    std::size_t row = 0;  ///< the last that is not after the step, if it has times of its own
  };

  void read_step();
  void read_truth(Truth& truth);

  const Recording& recording_;
  const RecordedEpisode* log_ = nullptr;
  std::array<std::vector<Source>, roles.size()> sources_;
  std::vector<Truth> truths_;
  std::vector<int> present_;
};

}  // namespace filterbench::host
