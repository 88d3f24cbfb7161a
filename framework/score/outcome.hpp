// What a block of episodes produces. A cell's outcome is its blocks, appended in order.
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "filterbench/belief.hpp"
#include "filterbench/system.hpp"

namespace filterbench::host {

/// Whose belief a measure scores.
enum class Scored : std::uint8_t { filtered, referee };

/// What a measure's label is preceded by in the results.
inline std::string prefix_of(Scored belief) { return belief == Scored::referee ? "referee-" : ""; }

/// A running mean and variance (Chan, Golub and LeVeque 1979).
struct Tally {
  double count = 0, mean = 0, squares = 0;

  void merge(const Tally& other) {
    if (other.count == 0) return;
    const double gap = other.mean - mean, share = other.count / (count + other.count);
    squares += other.squares + gap * gap * count * share;
    mean += gap * share;
    count += other.count;
  }

  /// Leaves out NaNs.
  static Tally of(std::span<const double> scores);

  [[nodiscard]] double standard_error() const {
    return count > 1 ? std::sqrt(squares / (count - 1) / count) : not_a_number;
  }
};

/// One measure's scores.
struct Scores {
  std::vector<double> final{}, time{};     ///< per episode, NaN if it failed; `time` is empty in a gain study
  std::vector<Tally> steps{};              ///< of the squares, for a measure that is a root
  double final_doubt = 0, time_doubt = 0;  ///< summed over the episodes
  int unresolved = 0;                      ///< episodes in which it rests on a grid that was too coarse
  /// Of recorded episodes, `most_blocks` each, over any replicates. Those of an episode average to its score,
  /// or for a root to the square; but a quantile is each block's own.
  std::vector<Tally> blocks{};

  [[nodiscard]] const std::vector<double>& over(const std::string& word) const {
    return word == "time" ? time : final;
  }
  /// Both take the number of episodes that have a score.
  [[nodiscard]] bool is_doubted(const std::string& word, int count) const {
    return (word == "time" ? time_doubt : final_doubt) > count;
  }
  [[nodiscard]] bool is_unresolved(int count) const { return unresolved > count / 20; }
};

/// One episode's belief at one step. Each column is a component or a point.
struct Snapshot {
  int step = 0;
  Form form = Form::mixture;
  Matrix weights, places, covariances;
};

/// Of one channel at one step.
struct Innovation {
  int step, channel;
  double value, sd;
};

/// Every step of one recorded episode, on the first states of its filter's model.
struct Estimates {
  int episode = 0, states = 0;
  std::vector<double> values{};  ///< for each step its time, and then each state's mean and deviation
  std::vector<Innovation> innovations{};
  std::vector<std::string> channels{};  ///< the names of theirs

  [[nodiscard]] std::size_t width() const { return 1 + 2 * states; }
  [[nodiscard]] int steps() const { return static_cast<int>(values.size() / width()); }
  [[nodiscard]] const double* at(int step) const { return &values[step * width()]; }
};

/// Some steps of one episode, a column each, on the states of its filter's model.
struct Trace {
  /// Of more states or channels, only the first are kept.
  static constexpr int most_rows = 100;
  static constexpr int shown_episodes = 3;
  /// The steps are divided among them, and a few of each are kept.
  static constexpr int most_windows(bool per_row) { return per_row ? 2000 : 250; }

  int episode = 0;
  std::vector<int> steps;
  std::vector<double> times;
  Buffer truth, observations, controls, known, mean, sd;
  std::vector<Snapshot> beliefs;
  std::vector<Path> paths;
};

/// A trace's tables, by their names in traces.jsonl.
auto buffers_of(auto& trace) {
  return std::array{std::pair{"truth", &trace.truth},       std::pair{"observations", &trace.observations},
                    std::pair{"controls", &trace.controls}, std::pair{"known", &trace.known},
                    std::pair{"mean", &trace.mean},         std::pair{"sd", &trace.sd}};
}

/// The first trial of a gain study. Each column is a particle.
struct GainTrace {
  Buffer x, estimate, exact;
};

/// A number of a filter's model, as all recorded episodes give it.
struct FittedValue {
  std::string parameter;
  double estimate = 0, standard_error = 0;
  std::string mark{};  ///< why it has no standard error, such as "not identified"

  void serialize(auto& archive) { archive(parameter, estimate, standard_error, mark); }
};

struct Fit {
  std::vector<FittedValue> values{};
  std::vector<std::vector<double>> without_fold{};  ///< the estimates again, if there are several episodes
};

struct Failure {
  int episodes = 0;
  int first_episode = 0, first_step = 0;
  std::string detail{};  ///< of the first, such as the formula that had no value
};

/// CPU seconds per episode of one block, and of the calibration workload at about the same time.
struct Timing {
  std::vector<double> parts;
  double calibration = 0;
};

struct Outcome {
  std::vector<Scores> measures{};
  std::map<std::string, Failure> failures{};  ///< by cause
  std::string error{};                        ///< why the whole cell failed, if it did
  double cpu_seconds = 0;
  std::vector<double> part_seconds{};
  std::vector<Timing> timings{};  ///< of the blocks that this run has computed
  int episodes = 0, reused_episodes = 0;
  int diverged = 0;                         ///< episodes whose truth lies far outside the belief at some step
  std::vector<int> diverged_episodes{};     ///< which those are; results of format 1 do not say
  std::map<std::string, double> tallies{};  ///< the filter's own, by name
  double updates = 0;                       ///< steps of episodes at which something was observed
  std::vector<Trace> traces{};
  std::vector<Estimates> estimates{};
  std::optional<GainTrace> gains{};
  std::optional<Fit> fit{};  ///< all that a block of fitting gives

  void note_failure(const std::string& cause, const Failure& failure);
  void append(Outcome later);
  /// The time of what is compared, without the world's or the scoring's: a gain, or a filter and its
  /// controller.
  [[nodiscard]] double method_seconds() const {
    return part_seconds[1] + (part_seconds.size() > 3 ? part_seconds[2] : 0);
  }
  /// A cell fails if a plugin did, or if one of its measures has no episode left. Empty if it has not.
  [[nodiscard]] std::string why_failed() const;
};

}  // namespace filterbench::host
