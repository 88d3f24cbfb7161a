// A worker process's side of running cells. It builds their plugins itself, and keeps them from one block to
// the next.
#pragma once

#include "plan/transfer.hpp"
#include "plan/worker.hpp"

namespace filterbench::host {

/// Makes the workers of one cell after another. Those of the same system or problem share it.
class WorkerFactory {
 public:
  /// Builds the cell's system or problem. Earlier workers must be gone.
  void turn_to(Cell cell);
  [[nodiscard]] std::unique_ptr<Worker> worker(Phase phase) const;

 private:
  Cell cell_;
  std::shared_ptr<const void> built_for_;
  std::optional<Testbed> testbed_;
  std::unique_ptr<const Problem> problem_;
};

class BlockService {
 public:
  /// Asks for a block of `cell`, or if that is null of the cell of the previous request. Only one that
  /// `is_timed` may be replayed for the speed gate.
  static std::string request(Sender& sender, const Cell* cell, Phase phase, int first_episode, int episodes,
                             bool is_timed);

  /// Gives the block's packed `Outcome`.
  std::string answer(const std::string& request);

 private:
  Receiver receiver_;
  WorkerFactory factory_;
  std::unique_ptr<Worker> worker_;
};

}  // namespace filterbench::host
