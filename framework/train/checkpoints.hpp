// What an unfinished training has stored, so that it can continue.
//
// A learner's loops (`Gym::iterate`) each have a file with their latest state. For a learner without them,
// the gym's answers are journalled: asked the same questions, it reaches the same point without the work.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "filterbench/learner.hpp"
#include "platform/journal.hpp"

namespace filterbench::host {

/// Thread-safe.
class Checkpoints {
 public:
  /// With an empty `folder`, nothing is stored. A loop is saved every `interval` seconds, or less often if
  /// that would take a hundredth of its time.
  explicit Checkpoints(std::filesystem::path folder, double interval = 0.5);

  /// The CPU time of the work that was found.
  [[nodiscard]] double earlier_seconds() const { return earlier_seconds_; }

  /// As `Gym::iterate`.
  void iterate(const std::string& name, int count, Gym::State state, const std::function<void(int)>& body);

  /// Fills `answer` as `compute` would for these weights.
  void answer(const std::string& question, std::span<const double> weights, Gym::State answer,
              const std::function<void()>& compute);

 private:
  struct Record {
    int number;
    std::string values;
  };

  /// The record's number, or 0 if there is none.
  int restore(const std::string& key, Gym::State state);
  [[nodiscard]] std::string record_of(const std::string& key, Gym::State state) const;

  std::filesystem::path folder_;
  double interval_, earlier_seconds_ = 0;
  std::atomic<bool> has_loops_ = false;
  std::mutex mutex_;
  std::map<std::string, Record> found_;
  std::set<std::string> loops_;
  std::optional<Journal> answers_;
  std::size_t answer_bytes_ = 0;
};

}  // namespace filterbench::host
