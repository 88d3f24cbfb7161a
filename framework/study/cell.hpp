// One combination in the matrix. Its unit of work is a block of episodes, whose outcome depends on nothing
// else.
#pragma once

#include <memory>

#include "outcome.hpp"
#include "scenario/expectation.hpp"

namespace filterbench::host {

/// A cell's plugins, built for one thread.
class Worker {
 public:
  virtual ~Worker() = default;
  virtual Outcome run(int first_episode, int episodes) = 0;
};

struct Reported {
  std::string name, unit;
};

class Cell {
 public:
  virtual ~Cell() = default;
  [[nodiscard]] virtual std::unique_ptr<Worker> worker() const = 0;

  Labels labels;
  std::vector<Reported> measures;
  std::vector<std::string> states;
  std::string advantage;  ///< what it knows that other cells do not
  int episodes = 0;
  int batch = 1;  ///< a block is a whole number of batches
};

}  // namespace filterbench::host
