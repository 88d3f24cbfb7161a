// The policies of a run's folder, which must be locked. The current ones are in policies/, and every one that
// they have replaced is under earlier/.
#pragma once

#include "plan/policy_file.hpp"

namespace filterbench::host {

class PolicyFolder {
 public:
  explicit PolicyFolder(std::filesystem::path run) : run_(std::move(run)) {}

  /// Throws `BadInput` if saving a policy as `file` would replace something that is not one.
  void require_room(const std::string& file) const;

  /// Gives the job the policy that was trained with its setup, under whatever name, if there is one.
  bool reuse(TrainingJob& job);

  void save(const TrainingJob& job) const;
  /// Throws `BadInput` if that run's `file` is damaged.
  void copy_from(const std::filesystem::path& other_run, const std::string& file) const;

 private:
  void put(const std::string& file, const std::string& text, const Json& setup, double seconds) const;
  void index_by_setup();

  std::filesystem::path run_;
  std::optional<std::map<std::string, std::filesystem::path>> by_setup_;
};

}  // namespace filterbench::host
