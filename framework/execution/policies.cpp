#include "policies.hpp"

#include "packing.hpp"
#include "policy_folder.hpp"
#include "process/child.hpp"
#include "process/notice.hpp"
#include "study/checkpoints.hpp"

namespace filterbench::host {
namespace {

/// As with a cell's blocks, what other code left for the same settings is deleted.
std::filesystem::path checkpoints_of(const Lesson& lesson, const std::filesystem::path& run) {
  Identity identity = lesson.stage->recipe.identity;
  identity.add(lesson.filter.identity).add(lesson.controller.identity);
  identity.add(fmt::format("{} {}", lesson.stage->steps, lesson.stage->seed));
  const std::string start = "training-" + identity.settings;
  auto own = run / "blocks" / (start + "-" + fingerprint(lesson.setup.dump()));
  std::error_code absent;
  for (const auto& other : std::filesystem::directory_iterator(run / "blocks", absent)) {
    if (other.path() != own && other.path().filename().string().starts_with(start)) remove_all(other);
  }
  return own;
}

void train_in_child(Lesson& lesson, const std::filesystem::path& checkpoint_folder,
                    const Resources& resources, const Listener& listener) {
  Checkpoints checkpoints(checkpoint_folder);
  const double earlier = checkpoints.earlier_seconds();
  if (earlier > 0) notify("continuing the training of {} after {:.1f} s of CPU time", lesson.name, earlier);
  const auto note_progress = [](double fraction) {
    show_life();
    own_pulse->fraction_done = fraction;
  };
  const Reply reply = in_child(
      resources.limits, [&] { return pack(train(lesson, resources.threads, checkpoints, note_progress)); },
      [&](double fraction) {
        if (listener) listener(fraction, "training " + lesson.name);
      },
      earlier);
  lesson.wall_seconds = reply.wall_seconds;
  if (reply.failed()) {
    lesson.error = "training failed: " + reply.text;
    return;
  }
  lesson.policy = unpack<Policy>(reply.text);
  lesson.source = Lesson::Source::trained;
  lesson.cpu_seconds = earlier + reply.cpu_seconds;
}

}  // namespace

void provide_policies(std::span<Lesson* const> lessons, std::span<const std::filesystem::path> folders,
                      const Resources& resources, const Listener& listener) {
  std::vector<PolicyFolder> saved(folders.begin(), folders.end());
  for (Lesson* lesson : lessons) {  // all first, since one may be saved under the name that another had
    for (PolicyFolder& folder : saved) {
      folder.require_room(lesson->file());
      if (lesson->source != Lesson::Source::reused) folder.reuse(*lesson);
    }
  }
  for (Lesson* lesson : lessons) {
    const auto checkpoints = folders.empty() ? std::filesystem::path() : checkpoints_of(*lesson, folders[0]);
    if (lesson->source != Lesson::Source::reused) train_in_child(*lesson, checkpoints, resources, listener);
    if (!lesson->error.empty() || folders.empty()) continue;
    for (const PolicyFolder& folder : saved) folder.save(*lesson);
    remove_all(checkpoints);
  }
}

}  // namespace filterbench::host
