// One system, filter and controller.
#pragma once

#include "cell.hpp"
#include "lesson.hpp"

namespace filterbench::host {

class FilterCell final : public Cell {
 public:
  /// Recorded data has no controller.
  FilterCell(const CellInfo& info, std::shared_ptr<const Stage> stage, Recipe filter,
             std::optional<Recipe> controller);

  [[nodiscard]] std::unique_ptr<Worker> worker(Phase phase) const override;

 private:
  std::shared_ptr<const Stage> stage_;
  Recipe filter_;
  std::optional<Recipe> controller_;
};

}  // namespace filterbench::host
