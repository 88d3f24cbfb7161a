#include "policy_folder.hpp"

#include <sstream>

#include "copies.hpp"
#include "plan/training_times.hpp"
#include "platform/notice.hpp"

namespace filterbench::host {
namespace {

std::optional<PolicyFile> sound_policy(const std::filesystem::path& file) {
  try {
    return read_policy(file);
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

}  // namespace

void PolicyFolder::require_room(const std::string& file) const {
  const auto path = run_ / file;
  if (!exists(path) || begins_as_policy(path) || sound_policy(path)) return;
  throw BadInput(path.string() +
                 ": is not a policy, and a new one would overwrite it; move it, or choose another --out");
}

bool PolicyFolder::reuse(TrainingJob& job) {
  const auto take = [&](PolicyFile saved) {
    if (saved.setup != job.setup || !misfit(saved.shape, job.shape).empty()) return false;
    job.policy = std::move(saved.policy);
    job.source = TrainingJob::Source::reused;
    job.cpu_seconds = training_seconds(run_, job.setup);
    return true;
  };
  try {
    if (exists(run_ / job.file()) && take(read_policy(run_ / job.file()))) return true;
  } catch (const BadInput& error) {
    notify("{}", error.what());
  }
  if (!by_setup_) index_by_setup();
  const auto found = by_setup_->find(job.setup.dump());
  return found != by_setup_->end() && take(read_policy(found->second));
}

void PolicyFolder::index_by_setup() {
  by_setup_.emplace();
  for (const char* name : {"policies", "earlier"}) {
    std::error_code absent;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(run_ / name, absent)) {
      if (entry.path().extension() != ".json" || entry.path().filename() == "run.json") continue;
      if (const auto saved = sound_policy(entry)) by_setup_->emplace(saved->setup.dump(), entry);
    }
  }
}

void PolicyFolder::save(const TrainingJob& job) const {
  std::ostringstream text;
  write_policy(job, text);
  put(job.file(), text.str(), job.setup, job.cpu_seconds);
}

void PolicyFolder::copy_from(const std::filesystem::path& other_run, const std::string& file) const {
  const Json setup = read_policy(other_run / file).setup;
  put(file, read_text(other_run / file), setup, training_seconds(other_run, setup));
}

void PolicyFolder::put(const std::string& file, const std::string& text, const Json& setup,
                       double seconds) const {
  note_training_seconds(run_, setup, seconds);
  const auto path = run_ / file;
  if (holds_exactly(path, text)) return;
  if (exists(path))
    notify("the earlier {} is kept as {}", file, keep_copy(path, run_ / "earlier" / "policies").string());
  write_whole(path, text);
}

}  // namespace filterbench::host
