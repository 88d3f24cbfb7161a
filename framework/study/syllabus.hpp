// Decides which policy each cell with a learning controller uses. Cells that would train the same one share
// it.
#pragma once

#include "lesson.hpp"

namespace filterbench::host {

class Syllabus {
 public:
  /// Saved policies are looked for relative to `folder`.
  Syllabus(std::filesystem::path folder, std::vector<std::shared_ptr<Lesson>>& lessons, Faults& faults)
      : folder_(std::move(folder)), lessons_(lessons), faults_(faults) {}

  /// Null after a fault.
  std::shared_ptr<const Lesson> lesson_for(const std::shared_ptr<const Stage>& stage, const Recipe& filter,
                                           const Recipe& controller);

 private:
  bool load(Lesson& lesson);
  bool set_up_training(Lesson& lesson);
  std::optional<PolicyShape> shape_of(const Lesson& lesson, bool for_training);
  [[nodiscard]] std::string file_name(const Lesson& lesson) const;

  std::filesystem::path folder_;
  std::vector<std::shared_ptr<Lesson>>& lessons_;
  Faults& faults_;
};

}  // namespace filterbench::host
