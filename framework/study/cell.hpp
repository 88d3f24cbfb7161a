// One combination in the matrix. Its unit of work is a block of episodes, whose outcome depends on nothing
// else.
#pragma once

#include <memory>

#include "filterbench/measure.hpp"
#include "outcome.hpp"
#include "registry/fingerprint.hpp"
#include "scenario/expectation.hpp"
#include "streams.hpp"

namespace filterbench::host {

struct Lesson;

/// A cell's plugins, built for one process.
class Worker {
 public:
  virtual ~Worker() = default;
  virtual Outcome run(int first_episode, int episodes) = 0;
};

struct Reported {
  std::string name, unit;
  Meaning meaning = Meaning::loss;
  bool cumulative = false;

  /// Lower is better.
  [[nodiscard]] double badness(double mean) const {
    return meaning == Meaning::ratio        ? std::abs(std::log(mean))
           : meaning == Meaning::log_reward ? -mean
                                            : mean;
  }
  [[nodiscard]] std::string title() const { return unit.empty() ? name : name + " (" + unit + ")"; }
};

/// What the results record of a cell.
struct CellInfo {
  Labels labels;
  std::vector<Reported> measures;
  Space states;
  std::string advantage;  ///< what it knows that other cells do not
  std::string tuned;      ///< the values that tuning chose
  Identity identity;
  int episodes = 0, steps = 0;
  int batch = 1;  ///< a block is a whole number of batches

  /// The place of a measure, or -1.
  [[nodiscard]] int find(const std::string& measure) const {
    const auto found = std::ranges::find(measures, measure, &Reported::name);
    return found == measures.end() ? -1 : static_cast<int>(found - measures.begin());
  }
};

class Cell : public CellInfo {
 public:
  /// A pilot ends after this many steps.
  static constexpr int pilot_steps = 8;

  virtual ~Cell() = default;
  [[nodiscard]] virtual std::unique_ptr<Worker> worker(Phase phase) const = 0;

  std::shared_ptr<const Lesson> lesson;  ///< of a controller that learns
};

/// A cell one of whose plugins crashed while it was being built.
class BrokenCell final : public Cell {
 public:
  BrokenCell(const CellInfo& info, std::string cause) : cause_(std::move(cause)) {
    CellInfo::operator=(info);
  }

  [[nodiscard]] std::unique_ptr<Worker> worker(Phase /*phase*/) const override {
    throw std::runtime_error(cause_);
  }

 private:
  std::string cause_;
};

/// "system / filter / controller".
inline std::string cell_name(const Labels& labels) {
  return labels[0] + " / " + labels[1] + " / " + labels[2];
}

}  // namespace filterbench::host
