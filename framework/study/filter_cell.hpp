// One system, filter and controller.
#pragma once

#include "cell.hpp"
#include "closed_loop.hpp"
#include "registry/recipe.hpp"

namespace filterbench::host {

/// What the cells of one system share.
struct Stage {
  std::unique_ptr<const System> system;
  Setting setting;
  std::uint64_t seed = 0;
  int steps = 0, burn_in = 0;
  const Recording* recording = nullptr;
  std::vector<Recipe> measures;
  std::optional<Recipe> referee;
};

class FilterCell final : public Cell {
 public:
  /// Recorded data has no controller.
  FilterCell(std::shared_ptr<const Stage> stage, Recipe filter, std::optional<Recipe> controller);

  [[nodiscard]] std::unique_ptr<Worker> worker() const override;

 private:
  std::shared_ptr<const Stage> stage_;
  Recipe filter_;
  std::optional<Recipe> controller_;
};

}  // namespace filterbench::host
