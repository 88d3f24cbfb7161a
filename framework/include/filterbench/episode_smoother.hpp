// The plain way to write a smoother: a plain filter (episode_filter.hpp) that keeps what it needs of each
// prediction, and has one more method. `BatchedSmoother` makes it a `Smoother`.
//
//   std::vector<Normal> smooth(Episode&);  // a belief for each step from 0, of the type that `belief` gives
//
//   FILTERBENCH_LIBRARY(plugin<BatchedSmoother<Mine>>())
//
// In `smooth` the episode moves and subtracts states and draws random numbers, but is at no step.
#pragma once

#include "filterbench/episode_filter.hpp"
#include "filterbench/smoother.hpp"

namespace filterbench {

template <class One>
class BatchedSmoother final : public Batched<One, Smoother> {
 public:
  using Batched<One, Smoother>::Batched;

  void smooth(Random random) override {
    paths_.clear();
    this->for_each_at_rest(random,
                           [&](One& one, Episode& episode) { paths_.push_back({one.smooth(episode)}); });
  }

  [[nodiscard]] Belief smoothed(int step) override {
    for (Revised& path : paths_) {
      if (step >= std::ssize(path.beliefs))
        throw std::logic_error("smooth must return a belief for each step");
      path.step = step;
    }
    return this->gather(paths_);
  }

 private:
  struct Revised {
    decltype(std::declval<One&>().smooth(std::declval<Episode&>())) beliefs;
    int step = 0;

    [[nodiscard]] const auto& belief() const { return beliefs[step]; }
  };

  std::vector<Revised> paths_;
};

}  // namespace filterbench
