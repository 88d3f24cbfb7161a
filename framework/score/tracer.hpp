// Records the first few episodes of a cell for figures, and every step of a log for the per-row files.
#pragma once

#include "filterbench/belief/chart.hpp"
#include "outcome.hpp"
#include "simulate/testbed.hpp"

namespace filterbench::host {

class Tracer {
 public:
  /// How much is kept: nothing, a coarse trace of one episode, or everything.
  enum Detail : std::uint8_t { none, coarse, per_row };

  /// How many states of a log get a mean and a deviation.
  static int most_estimated(int steps) { return std::max(1000, 2000000 / (steps + 1)); }

  /// `match` is that of the filter. Both must outlive it.
  Tracer(const Testbed& testbed, const ModelMatch& match, Detail detail);

  [[nodiscard]] bool needs_innovations() const { return estimates_ && !estimates_->channels.empty(); }

  void start(int first_episode, int episodes, int steps);
  /// Call it once the step has been observed.
  void record(const Scene& scene, const Observation& y);
  void finish(Outcome& outcome);

 private:
  /// A trace while it grows.
  struct GrowingTrace {
    Trace trace;
    std::vector<double> columns{};  ///< each has the rows of all the trace's tables
    std::vector<bool> shown{};      ///< in this window: each channel, and then the truth
    int extra_columns = 0;          ///< in this window
    int next_window = 0, next_snapshot = 0;
    Buffer truth{}, known{};  ///< at every step, if the system has paths
  };

  [[nodiscard]] bool keeps(GrowingTrace& growing, int episode, const Scene& scene,
                           const Observation& y) const;
  void add_column(GrowingTrace& growing, int episode, const Scene& scene, const Observation& y) const;
  void add_estimates(const Scene& scene);
  [[nodiscard]] double true_state(const Scene& scene, int state, int episode) const;
  /// The rows of a trace's truth, observations, controls, known inputs, mean and deviation.
  [[nodiscard]] std::array<int, 6> table_rows() const;

  const Testbed& testbed_;
  const Description& system_;
  const ModelMatch& match_;
  Detail detail_;
  int estimated_;
  bool has_paths_;
  int steps_ = 0, window_ = 1;
  BeliefChart chart_;
  std::vector<GrowingTrace> growing_;
  std::optional<Estimates> estimates_;
  Buffer mean_, variances_;
};

}  // namespace filterbench::host
