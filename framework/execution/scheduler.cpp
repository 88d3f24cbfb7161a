#include "scheduler.hpp"

#include <fmt/format.h>

#include <cstring>
#include <deque>

#include "calibration.hpp"
#include "packing.hpp"
#include "process/child.hpp"
#include "process/clocks.hpp"

namespace filterbench::host {
namespace {

struct Job {
  int task, block, first_episode, episodes;
};

/// A worker process's side: it keeps its cell's plugins from one block to the next.
class Bench {
 public:
  explicit Bench(std::span<const Task> tasks) : tasks_(tasks) {}

  std::string run(const std::string& request) {
    Job job{};
    std::memcpy(&job, request.data(), sizeof job);
    const double start = process_cpu_seconds();
    if (std::exchange(task_, job.task) != job.task) {
      worker_.reset();
      worker_ = tasks_[task_].cell->worker(tasks_[task_].phase);
    }
    Outcome outcome = worker_->run(job.first_episode, job.episodes);
    outcome.cpu_seconds = process_cpu_seconds() - start;
    outcome.episodes = job.episodes;
    Timing& timing = outcome.timings.emplace_back(outcome.part_seconds, calibration_seconds());
    for (double& part : timing.parts) part /= job.episodes;
    return pack(outcome);
  }

 private:
  std::span<const Task> tasks_;
  int task_ = -1;
  std::unique_ptr<Worker> worker_;
};

class Scheduler {
 public:
  Scheduler(const Frame& frame, std::span<const Task> tasks, const Resources& resources, Store* store)
      : frame_(frame),
        tasks_(tasks),
        limits_(resources.limits),
        store_(store),
        bench_(tasks),
        hands_(resources.threads),
        outcomes_(tasks.size()) {}

  std::vector<Outcome> run(const Listener& listener) {
    for (std::vector<Child*> busy;; busy.clear()) {
      hand_out_jobs();
      for (Hand& hand : hands_) {
        if (!hand.jobs.empty()) busy.push_back(hand.child.get());
      }
      if (busy.empty()) return std::move(outcomes_);
      if (listener) {
        const auto& [task, oldest] = *open_.begin();
        listener((task + oldest.assembly.fraction_done()) / static_cast<double>(tasks_.size()),
                 cell_name(tasks_[task].cell->labels));
      }
      Child::wait_for_any(busy);
      if (std::isfinite(limits_.seconds)) add_up_cpu_time();
      for (Hand& hand : hands_) collect(hand);
    }
  }

 private:
  /// A worker, and the jobs that it has been sent, which are all of one task.
  struct Hand {
    std::unique_ptr<Child> child;
    std::deque<Job> jobs;
    int first_task = -1;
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
    for (const Hand& hand : hands_) {
      if (!hand.jobs.empty())
        open_.at(hand.jobs[0].task).seconds_with_running += hand.child->running_seconds();
    }
  }

  void hand_out_jobs() {
    for (const std::size_t queued : {0, 1}) {
      for (Hand& hand : hands_) {
        if (hand.jobs.size() != queued || !find_job()) continue;
        const Job job = ready_.front();
        if (queued > 0 && (hand.quick_task != job.task || hand.jobs[0].task != job.task)) continue;
        ready_.pop_front();
        if (hand.threaded_task >= 0 && hand.threaded_task != job.task) hand = {};
        if (!hand.child) {
          hand.child = std::make_unique<Child>(
              limits_, [&](const std::string& request) { return bench_.run(request); });
          hand.first_task = job.task;
        }
        hand.child->send({reinterpret_cast<const char*>(&job), sizeof job});
        hand.jobs.push_back(job);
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
        auto outcome = unpack<Outcome>(bytes);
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

  void collect(Hand& hand) {
    if (hand.jobs.empty()) return;
    const Job job = hand.jobs.front();
    OpenTask& state = open_.at(job.task);
    const auto reply = hand.child->reply(state.seconds_with_running);
    if (!reply) return;
    if (!reply->failed()) {
      hand.jobs.pop_front();
      hand.quick_task = reply->wall_seconds < 0.03 ? job.task : -1;
      if (reply->has_threads) hand.threaded_task = job.task;
      state.seconds_used += reply->cpu_seconds;
      if (state.journal) state.journal->append(job.block, reply->text);
      state.assembly.add(job.block, unpack<Outcome>(reply->text));
    } else if (hand.first_task != job.task && reply->kind != Reply::overdue) {
      // An earlier cell may have leaked or spoilt this worker's memory, so a new one gets a try.
      ready_.insert(ready_.begin(), hand.jobs.begin(), hand.jobs.end());
      hand = {};
    } else {
      state.assembly.fail(reply->text);
      std::erase_if(ready_, [&](const Job& other) { return other.task == job.task; });
      for (Hand& other : hands_) {
        if (!other.jobs.empty() && other.jobs[0].task == job.task) other = {};
      }
    }
    close_if_finished(job.task);
  }

  void close_if_finished(int index) {
    OpenTask& state = open_.at(index);
    if (!state.assembly.is_finished()) return;
    const Outcome& outcome = outcomes_[index] = state.assembly.take(frame_);
    const bool only_failures = outcome.error.empty() && !outcome.why_failed().empty() && !frame_.shard;
    if (state.journal && only_failures) state.journal->discard();
    open_.erase(index);
  }

  const Frame& frame_;
  std::span<const Task> tasks_;
  const Limits& limits_;
  Store* store_;
  Bench bench_;
  std::vector<Hand> hands_;
  int opened_ = 0;
  std::map<int, OpenTask> open_;
  std::deque<Job> ready_;
  std::vector<Outcome> outcomes_;
};

}  // namespace

Identity Task::identity() const {
  Identity identity = cell->identity;
  identity.add(fmt::format("{} {} {} {}", static_cast<int>(phase), episodes, share.first, share.stride));
  if (cell->lesson) identity.add({"", fingerprint(bytes_in(cell->lesson->policy.weights))});
  return identity;
}

std::vector<Outcome> run_tasks(const Frame& frame, std::span<const Task> tasks, const Resources& resources,
                               Store* store, const Listener& listener) {
  return Scheduler(frame, tasks, resources, store).run(listener);
}

}  // namespace filterbench::host
