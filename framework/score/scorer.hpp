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
    bool per_step;  ///< whether `Scores::steps` are wanted
  };

  explicit Scorer(const Plan& plan) : plan_(plan) {}

  void add(std::string name, std::unique_ptr<Measure> measure);
  [[nodiscard]] bool needs_innovations() const {
    return std::ranges::any_of(slots_, [](const Slot& slot) { return slot.traits.needs_innovations; });
  }
  [[nodiscard]] bool needs_seconds() const {
    return std::ranges::any_of(slots_, [](const Slot& slot) { return slot.traits.timed; });
  }
  [[nodiscard]] std::size_t size() const { return slots_.size(); }

  /// A recorded episode has `Recording::block_edges`, and the place of its first block among all.
  void start(int episodes, std::vector<int> block_edges = {}, std::size_t first_block = 0);
  /// `charted` is the same scene as the measures of beliefs see it (shared_states.hpp).
  void score(int step, const Scene& scene, const Scene& charted);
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

  /// A measure's state at the end of a block of time.
  struct Mark {
    double total;
    int averaged;
  };

  struct Slot {
    std::string name;
    std::unique_ptr<Measure> measure;
    MeasureTraits traits;
    Buffer latest{}, sums{};  ///< the sums leave out the burn-in
    Buffer doubt{}, doubt_sums{};
    Buffer skipped{}, skips{};  ///< of an intermittent measure: at this step, and from the burn-in on
    Breakdowns breakdowns{};
    int scored = 0, averaged = 0;  ///< steps: in all, and from the burn-in on
    std::vector<Mark> marks{};
    std::vector<int> steps{};       ///< those that were scored, if they are wanted or there is a quantile
    std::vector<double> history{};  ///< their scores, NaN if skipped; padding would dwarf a long log
  };

  void keep(int step, ConstBlock scores, ConstBlock doubts, Slot& slot) const;
  [[nodiscard]] bool keeps_history(const Slot& slot) const { return plan_.per_step || slot.traits.quantile; }
  [[nodiscard]] double over_time(const Slot& slot, int episode);
  [[nodiscard]] double quantile_of(const Slot& slot, int episode, int from, int until);
  void add_blocks(const Slot& slot, std::vector<Tally>& blocks);
  void add_steps(const Slot& slot, std::vector<Tally>& steps) const;
  void reduce(const Slot& slot, int first_episode, Scores& scores, Outcome& outcome);

  Plan plan_;
  std::vector<Slot> slots_;
  bool needs_density_ = false;
  DensityEstimate density_;
  int episodes_ = 0;
  std::vector<int> block_edges_;
  std::size_t first_block_ = 0, next_edge_ = 1;
  Breakdowns truth_, belief_;
  std::vector<bool> unresolved_, referee_unresolved_;
  std::vector<double> ordered_;
  Buffer scores_, doubts_, valid_;
};

}  // namespace filterbench::host
