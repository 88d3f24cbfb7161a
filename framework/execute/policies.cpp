#include "policies.hpp"

#include "plan/transfer.hpp"
#include "platform/child.hpp"
#include "platform/notice.hpp"
#include "policy_folder.hpp"
#include "train/training.hpp"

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
  const double earlier = Checkpoints(checkpoint_folder).earlier_seconds();
  if (earlier > 0) notify("continuing the training of {} after {:.1f} s of CPU time", job.name, earlier);
  const Reply reply = Child(resources.limits, "train")
                          .ask(
                              Sender().pack(job, resources.threads, checkpoint_folder),
                              [&](double fraction) {
                                if (listener) listener(fraction, "training " + job.name);
                              },
                              earlier);
  job.wall_seconds = reply.wall_seconds;
  if (reply.failed()) {
    job.error = "training failed: " + reply.text;
    return;
  }
  Receiver().unpack(reply.text, job.policy);
  job.source = TrainingJob::Source::trained;
  job.cpu_seconds = earlier + reply.cpu_seconds;
}

}  // namespace

std::vector<TrainingJob> provide_policies(std::vector<TrainingJob> jobs,
                                          std::span<const std::filesystem::path> folders,
                                          const Resources& resources, const Listener& listener) {
  std::vector<PolicyFolder> saved(folders.begin(), folders.end());
  for (TrainingJob& job : jobs) {  // all first, since one may be saved under the name that another had
    for (PolicyFolder& folder : saved) {
      folder.require_room(job.file());
      if (job.source != TrainingJob::Source::reused) folder.reuse(job);
    }
  }
  for (TrainingJob& job : jobs) {
    const auto checkpoints = folders.empty() ? std::filesystem::path() : checkpoints_of(job, folders[0]);
    if (job.source != TrainingJob::Source::reused) train_in_child(job, checkpoints, resources, listener);
    if (!job.error.empty() || folders.empty()) continue;
    for (const PolicyFolder& folder : saved) folder.save(job);
    remove_all(checkpoints);
  }
  return jobs;
}

std::string serve_training(const std::string& request) {
  Receiver receiver;
  TrainingJob job;
  int threads = 0;
  std::filesystem::path folder;
  receiver.unpack(request, job, threads, folder);
  Checkpoints checkpoints(folder);
  return Sender().pack(train(job, threads, checkpoints, [](double fraction) {
    show_life();
    own_heartbeat->fraction_done = fraction;
  }));
}

}  // namespace filterbench::host
