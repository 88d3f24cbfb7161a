// Scores one filter's beliefs through a batch of episodes, and keeps count of those that fail.
#pragma once

#include "filterbench/belief/mixture_fit.hpp"
#include "filterbench/measure.hpp"
#include "outcome.hpp"

namespace filterbench::host {

class Scorer {
 public:
  struct Plan {
    Scored belief;
    Periods periods;
    int steps, burn_in;
    bool simulated;
  };

  explicit Scorer(const Plan& plan) : plan_(plan) {}

  void add(std::string name, std::unique_ptr<Measure> measure);
  [[nodiscard]] bool needs_innovations() const {
    return std::ranges::any_of(slots_, [](const Slot& slot) { return slot.traits.needs_innovations; });
  }
  [[nodiscard]] std::size_t size() const { return slots_.size(); }

  void start(int episodes);
  /// `charted` is the same scene as the measures of beliefs see it (shared_states.hpp).
  void score(int step, const Scene& scene, Scene charted);
  /// Adds the batch to `scores`, one for each measure. An episode that failed at any step is left out of all
  /// steps.
  void finish(int first_episode, std::span<Scores> scores, Outcome& outcome);

 private:
  /// The first step at which each episode held something that is not finite.
  class Breakdowns {
   public:
    void start(int episodes) { fill(steps_.shape(1, episodes), infinity); }
    void check(int step, ConstBlock block, int width);
    void check(int step, const Belief& belief);
    [[nodiscard]] double step(int episode) const { return steps_.block()(0, episode); }

   private:
    Buffer steps_;
  };

  struct Slot {
    std::string name;
    std::unique_ptr<Measure> measure;
    MeasureTraits traits;
    Buffer latest{}, sums{};  ///< the sums leave out the burn-in
    Buffer doubt{}, doubt_sums{};
    Buffer skipped{}, skips{};  ///< of an intermittent measure: at this step, and from the burn-in on
    Breakdowns breakdowns{};
    std::vector<int> steps{};       ///< those that were scored
    std::vector<double> history{};  ///< their scores, NaN if skipped; padding would dwarf a long log
  };

  void keep(int step, ConstBlock scores, ConstBlock doubts, Slot& slot) const;
  [[nodiscard]] double over_time(const Slot& slot, int episode, int averaged);
  void reduce(const Slot& slot, int first_episode, Scores& scores, Outcome& outcome);

  Plan plan_;
  std::vector<Slot> slots_;
  bool needs_density_ = false;
  DensityEstimate density_;
  int episodes_ = 0;
  Breakdowns truth_, belief_;
  std::vector<bool> unresolved_, referee_unresolved_;
  std::vector<double> ordered_;
  Buffer scores_, doubts_, valid_;
};

}  // namespace filterbench::host
