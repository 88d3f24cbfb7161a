#include "policies.hpp"

#include "packing.hpp"
#include "platform/child.hpp"
#include "platform/notice.hpp"
#include "policy_folder.hpp"
#include "train/checkpoints.hpp"

namespace filterbench::host {
namespace {

/// As with a cell's blocks, what other code left for the same settings is deleted.
std::filesystem::path checkpoints_of(const TrainingJob& job, const std::filesystem::path& run) {
  Identity identity = job.testbed->spec.identity;
  identity.add(job.filter.identity).add(job.controller.identity);
  identity.add(fmt::format("{} {}", job.testbed->steps, job.testbed->seed));
  const std::string start = "training-" + identity.settings;
  auto own = run / "blocks" / (start + "-" + fingerprint(job.setup.dump()));
  std::error_code absent;
  for (const auto& other : std::filesystem::directory_iterator(run / "blocks", absent)) {
    if (other.path() != own && other.path().filename().string().starts_with(start)) remove_all(other);
  }
  return own;
}

void train_in_child(TrainingJob& job, const std::filesystem::path& checkpoint_folder,
                    const Resources& resources, const Listener& listener) {
  Checkpoints checkpoints(checkpoint_folder);
  const double earlier = checkpoints.earlier_seconds();
  if (earlier > 0) notify("continuing the training of {} after {:.1f} s of CPU time", job.name, earlier);
  const auto note_progress = [](double fraction) {
    show_life();
    own_heartbeat->fraction_done = fraction;
  };
  const Reply reply = in_child(
      resources.limits, [&] { return pack(train(job, resources.threads, checkpoints, note_progress)); },
      [&](double fraction) {
        if (listener) listener(fraction, "training " + job.name);
      },
      earlier);
  job.wall_seconds = reply.wall_seconds;
  if (reply.failed()) {
    job.error = "training failed: " + reply.text;
    return;
  }
  job.policy = unpack<Policy>(reply.text);
  job.source = TrainingJob::Source::trained;
  job.cpu_seconds = earlier + reply.cpu_seconds;
}

}  // namespace

void provide_policies(std::span<TrainingJob* const> training_jobs,
                      std::span<const std::filesystem::path> folders, const Resources& resources,
                      const Listener& listener) {
  std::vector<PolicyFolder> saved(folders.begin(), folders.end());
  for (TrainingJob* job :
       training_jobs) {  // all first, since one may be saved under the name that another had
    for (PolicyFolder& folder : saved) {
      folder.require_room(job->file());
      if (job->source != TrainingJob::Source::reused) folder.reuse(*job);
    }
  }
  for (TrainingJob* job : training_jobs) {
    const auto checkpoints = folders.empty() ? std::filesystem::path() : checkpoints_of(*job, folders[0]);
    if (job->source != TrainingJob::Source::reused) train_in_child(*job, checkpoints, resources, listener);
    if (!job->error.empty() || folders.empty()) continue;
    for (const PolicyFolder& folder : saved) folder.save(*job);
    remove_all(checkpoints);
  }
}

}  // namespace filterbench::host
