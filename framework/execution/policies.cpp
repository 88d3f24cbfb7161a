#include "policies.hpp"

#include "packing.hpp"
#include "process/child.hpp"
#include "process/draft.hpp"
#include "study/policy_file.hpp"

namespace filterbench::host {
namespace {

void reuse_if_current(Lesson& lesson, const std::filesystem::path& file) {
  try {
    PolicyFile saved = read_policy(file);
    if (saved.setup != lesson.setup || !misfit(saved.shape, lesson.shape).empty()) return;
    lesson.policy = std::move(saved.policy);
    lesson.source = Lesson::Source::reused;
  } catch (const BadInput& error) {
    throw BadInput(std::string(error.what()) +
                   "\nA new policy would replace that file; move it, or choose another --out");
  }
}

void train_in_child(Lesson& lesson, const Resources& resources, const Listener& listener) {
  const auto note_progress = [](double fraction) {
    show_life();
    own_pulse->fraction_done = fraction;
  };
  const Reply reply = in_child(
      resources.limits, [&] { return pack(train(lesson, resources.threads, note_progress)); },
      [&](double fraction) {
        if (listener) listener(fraction, "training " + lesson.name);
      });
  lesson.wall_seconds = reply.wall_seconds;
  if (reply.failed()) {
    lesson.error = "training failed: " + reply.text;
    return;
  }
  lesson.policy = unpack<Policy>(reply.text);
  lesson.source = Lesson::Source::trained;
}

}  // namespace

void provide_policies(std::span<Lesson* const> lessons, const std::filesystem::path& out,
                      const Resources& resources, const Listener& listener) {
  for (Lesson* lesson : lessons) {
    if (const auto file = out / lesson->file(); !out.empty() && exists(file)) reuse_if_current(*lesson, file);
  }
  for (Lesson* lesson : lessons) {
    if (lesson->source == Lesson::Source::reused) continue;
    train_in_child(*lesson, resources, listener);
    if (!out.empty()) save_policy(*lesson, out);
  }
}

void save_policy(const Lesson& lesson, const std::filesystem::path& out) {
  if (lesson.error.empty())
    Draft(out / lesson.file(), [&](std::ostream& file) { write_policy(lesson, file); }).publish();
}

}  // namespace filterbench::host
