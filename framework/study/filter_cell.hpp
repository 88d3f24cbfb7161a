// One system, filter and controller.
#pragma once

#include "cell.hpp"
#include "lesson.hpp"

namespace filterbench::host {

class FilterCell final : public Cell {
 public:
  /// Recorded data has no controller, and only a learning controller has a lesson.
  FilterCell(std::shared_ptr<const Stage> stage, Recipe filter, std::optional<Recipe> controller,
             std::shared_ptr<const Lesson> lesson);

  [[nodiscard]] std::unique_ptr<Worker> worker() const override;

 private:
  std::shared_ptr<const Stage> stage_;
  Recipe filter_;
  std::optional<Recipe> controller_;
  std::shared_ptr<const Lesson> lesson_;
};

}  // namespace filterbench::host
