#include "policies.hpp"

#include "folder.hpp"
#include "study/policy_file.hpp"

namespace filterbench::host {

void provide_policies(const std::vector<std::shared_ptr<Lesson>>& lessons, const std::filesystem::path& out,
                      const TrainingListener& listener) {
  const std::filesystem::path folder = out / "policies";
  for (const auto& lesson : lessons) {
    if (!exists(folder / lesson->name)) continue;
    try {
      PolicyFile saved = read_policy(folder / lesson->name);
      if (saved.setup != lesson->setup || !misfit(saved.shape, lesson->shape).empty()) continue;
      lesson->policy = std::move(saved.policy);
      lesson->source = Lesson::Source::reused;
    } catch (const BadInput& error) {
      throw BadInput(std::string(error.what()) +
                     "\nA new policy would replace that file; move it, or choose another --out");
    }
  }
  for (const auto& lesson : lessons) {
    if (lesson->source == Lesson::Source::reused) continue;
    create_directories(folder);
    train(*lesson, [&](double fraction) { listener(*lesson, fraction); });
    if (lesson->error.empty())
      Draft(folder / lesson->name, [&](std::ostream& file) { write_policy(*lesson, file); }).publish();
  }
}

}  // namespace filterbench::host
