// Decides which policy each cell with a learning controller uses. Cells that would train the same one share
// it.
#pragma once

#include "training_job.hpp"

namespace filterbench::host {

class TrainingPlanner {
 public:
  /// Saved policies are looked for relative to `folder`.
  TrainingPlanner(std::filesystem::path folder,
                  std::vector<std::shared_ptr<const TrainingJob>>& training_jobs, Faults& faults)
      : folder_(std::move(folder)), jobs_(training_jobs), faults_(faults) {}

  /// Null after a fault.
  std::shared_ptr<const TrainingJob> job_for(const std::shared_ptr<const Testbed>& testbed,
                                             const PluginSpec& filter, const PluginSpec& controller);

 private:
  bool load(TrainingJob& job);
  bool set_up_training(TrainingJob& job, std::shared_ptr<const Testbed> testbed);
  std::optional<PolicyShape> shape_of(TrainingJob& job, const Testbed& testbed, bool for_training);
  [[nodiscard]] std::string file_name(const TrainingJob& job) const;

  std::filesystem::path folder_;
  std::vector<std::shared_ptr<const TrainingJob>>& jobs_;
  Faults& faults_;
};

}  // namespace filterbench::host
