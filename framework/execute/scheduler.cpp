#include "scheduler.hpp"

#include <fmt/format.h>

#include <deque>

#include "block_service.hpp"
#include "packing.hpp"
#include "platform/child.hpp"

namespace filterbench::host {
namespace {

struct Job {
  int task, block, first_episode, episodes;
};

class Scheduler {
 public:
  Scheduler(const StudyInfo& study, std::span<const Task> tasks, const Resources& resources, Store* store)
      : study_(study),
        tasks_(tasks),
        limits_(resources.limits),
        store_(store),

        slots_(resources.threads),
        outcomes_(tasks.size()) {}

  std::vector<Outcome> run(const Listener& listener) {
    for (std::vector<Child*> busy;; busy.clear()) {
      dispatch_jobs();
      for (Slot& slot : slots_) {
        if (!slot.jobs.empty()) busy.push_back(slot.child.get());
      }
      if (busy.empty()) return std::move(outcomes_);
      if (listener) {
        const auto& [task, oldest] = *open_.begin();
        listener((task + oldest.assembly.fraction_done()) / static_cast<double>(tasks_.size()),
                 cell_name(tasks_[task].cell->labels));
      }
      Child::wait_for_any(busy);
      if (std::isfinite(limits_.seconds)) add_up_cpu_time();
      for (Slot& slot : slots_) collect(slot);
    }
  }

 private:
  /// A worker, and the jobs that it has been sent, which are all of one task.
  struct Slot {
    std::unique_ptr<Child> child;
    std::unique_ptr<Sender> sender;
    std::deque<Job> jobs;
    int first_task = -1, latest_task = -1;
    int quick_task = -1;     ///< whose blocks are so short that waiting for the next one would show
    int threaded_task = -1;  ///< which has started threads, whose time must not be charged to another
  };

  struct OpenTask {
    Assembly assembly;
    std::optional<Journal> journal{};
    double seconds_used = 0;  ///< by its finished blocks
    double seconds_with_running = 0;
  };

  void add_up_cpu_time() {
    for (auto& [task, state] : open_) state.seconds_with_running = state.seconds_used;
    for (const Slot& slot : slots_) {
      if (!slot.jobs.empty())
        open_.at(slot.jobs[0].task).seconds_with_running += slot.child->running_seconds();
    }
  }

  void dispatch_jobs() {
    for (const std::size_t queued : {0, 1}) {
      for (Slot& slot : slots_) {
        if (slot.jobs.size() != queued || !find_job()) continue;
        const Job job = ready_.front();
        if (queued > 0 && (slot.quick_task != job.task || slot.jobs[0].task != job.task)) continue;
        ready_.pop_front();
        if (slot.threaded_task >= 0 && slot.threaded_task != job.task) slot = {};
        if (!slot.child) {
          slot.child = std::make_unique<Child>(limits_, "run");
          slot.sender = std::make_unique<Sender>();
          slot.first_task = job.task;
        }
        const Task& task = tasks_[job.task];
        const bool is_known = std::exchange(slot.latest_task, job.task) == job.task;
        const bool is_timed =
            store_ != nullptr && task.phase == Phase::evaluation && !task.cell->is_in_large_sweep;
        slot.child->send(BlockService::request(*slot.sender, is_known ? nullptr : task.cell, task.phase,
                                               job.first_episode, job.episodes, is_timed));
        slot.jobs.push_back(job);
      }
    }
  }

  bool find_job() {
    while (ready_.empty() && opened_ < std::ssize(tasks_)) open(opened_++);
    return !ready_.empty();
  }

  void open(int index) {
    const Task& task = tasks_[index];
    OpenTask& state = open_.emplace(index, OpenTask{{*task.cell, task.episodes, task.share}}).first->second;
    Assembly& assembly = state.assembly;
    if (store_ != nullptr && !assembly.is_finished()) {
      state.journal = store_->open(task.identity(), [&](int block, std::string_view bytes) {
        auto outcome = unpack_outcome(bytes);
        outcome.timings.clear();
        outcome.reused_episodes = outcome.episodes;
        state.seconds_used += outcome.cpu_seconds;
        assembly.add(block, std::move(outcome));
      });
    }
    for (int block = task.share.first; block < assembly.blocks(); block += task.share.stride) {
      if (assembly.lacks(block))
        ready_.push_back({index, block, assembly.first_episode(block), assembly.episodes_in(block)});
    }
    close_if_finished(index);
  }

  void collect(Slot& slot) {
    if (slot.jobs.empty()) return;
    const Job job = slot.jobs.front();
    OpenTask& state = open_.at(job.task);
    const auto reply = slot.child->reply(state.seconds_with_running);
    if (!reply) return;
    if (!reply->failed()) {
      slot.jobs.pop_front();
      slot.quick_task = reply->wall_seconds < 0.03 ? job.task : -1;
      if (reply->has_threads) slot.threaded_task = job.task;
      state.seconds_used += reply->cpu_seconds;
      if (state.journal) state.journal->append(job.block, reply->text);
      state.assembly.add(job.block, unpack_outcome(reply->text));
    } else if (slot.first_task != job.task && reply->kind != Reply::overdue) {
      // An earlier cell may have leaked or spoilt this worker's memory, so a new one gets a try.
      ready_.insert(ready_.begin(), slot.jobs.begin(), slot.jobs.end());
      slot = {};
    } else {
      state.assembly.fail(reply->text);
      std::erase_if(ready_, [&](const Job& other) { return other.task == job.task; });
      for (Slot& other : slots_) {
        if (!other.jobs.empty() && other.jobs[0].task == job.task) other = {};
      }
    }
    close_if_finished(job.task);
  }

  void close_if_finished(int index) {
    OpenTask& state = open_.at(index);
    if (!state.assembly.is_finished()) return;
    const Outcome& outcome = outcomes_[index] = state.assembly.take(study_);
    const bool only_failures = outcome.error.empty() && !outcome.why_failed().empty() && !study_.shard;
    if (state.journal && only_failures) state.journal->discard();
    open_.erase(index);
  }

  const StudyInfo& study_;
  std::span<const Task> tasks_;
  const Limits& limits_;
  Store* store_;
  std::vector<Slot> slots_;
  int opened_ = 0;
  std::map<int, OpenTask> open_;
  std::deque<Job> ready_;
  std::vector<Outcome> outcomes_;
};

}  // namespace

Identity Task::identity() const {
  Identity identity = cell->identity;
  identity.add(fmt::format("{} {} {} {}", static_cast<int>(phase), episodes, share.first, share.stride));
  if (cell->training) identity.add({"", fingerprint(bytes_in(cell->training->policy.weights))});
  return identity;
}

std::vector<Outcome> run_tasks(const StudyInfo& study, std::span<const Task> tasks,
                               const Resources& resources, Store* store, const Listener& listener) {
  return Scheduler(study, tasks, resources, store).run(listener);
}

}  // namespace filterbench::host
