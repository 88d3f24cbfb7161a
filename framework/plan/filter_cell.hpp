// One system, filter and controller.
#pragma once

#include "cell.hpp"
#include "training_job.hpp"

namespace filterbench::host {

class FilterCell final : public Cell {
 public:
  /// Recorded data has no controller.
  FilterCell(const CellInfo& info, std::shared_ptr<const Testbed> testbed, PluginSpec filter,
             std::optional<PluginSpec> controller);

  [[nodiscard]] std::unique_ptr<Worker> worker(Phase phase) const override;

  /// Runs an episode again up to the step at which it failed, and says which formula had no value there.
  /// Empty if each had one.
  [[nodiscard]] std::string diagnose(Phase phase, const Failure& failure) const;

 private:
  [[nodiscard]] std::unique_ptr<Controller> controller_for(Filter& filter, Phase phase) const;

  std::shared_ptr<const Testbed> testbed_;
  PluginSpec filter_;
  std::optional<PluginSpec> controller_;
};

}  // namespace filterbench::host
