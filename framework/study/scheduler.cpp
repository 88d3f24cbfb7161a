#include "scheduler.hpp"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <atomic>

#include "stopwatch.hpp"

namespace filterbench::host {
namespace {

struct Job {
  std::size_t cell = 0;
  int first = 0, count = 0;
  Outcome outcome{};
};

/// Enough blocks to balance the threads, and few enough to make their overhead vanish. It must not depend on
/// the number of threads, because sums are rounded block by block.
int block_size(const Cell& cell) { return cell.batch * std::clamp(cell.episodes / cell.batch / 128, 1, 64); }

class Scheduler {
 public:
  Scheduler(const Plan& plan, const Listener& listener)
      : plan_(plan), listener_(listener), outcomes_(plan.cells.size()), abandoned_(plan.cells.size()) {}

  std::vector<Outcome> run(int threads) {
    using tbb::filter_mode;
    tbb::parallel_pipeline(
        16 * static_cast<std::size_t>(threads),
        tbb::make_filter<void, Job>(filter_mode::serial_in_order, [&](tbb::flow_control& flow) {
          return next_job(flow);
        }) & tbb::make_filter<Job, Job>(filter_mode::parallel, [&](Job job) {
          return work_on(std::move(job));
        }) & tbb::make_filter<Job, void>(filter_mode::serial_in_order, [&](Job job) {
          collect(std::move(job));
        }));
    return std::move(outcomes_);
  }

 private:
  struct Bench {
    const Cell* cell = nullptr;
    std::unique_ptr<Worker> worker;
  };

  Job next_job(tbb::flow_control& flow) {
    while (cell_ < plan_.cells.size() && (started_ == plan_.cells[cell_]->episodes || abandoned_[cell_]))
      ++cell_, started_ = 0;
    if (cell_ == plan_.cells.size()) {
      flow.stop();
      return {};
    }
    const Cell& cell = *plan_.cells[cell_];
    const int count = std::min(block_size(cell), cell.episodes - started_);
    return {cell_, std::exchange(started_, started_ + count), count};
  }

  Job work_on(Job job) {
    const double start = thread_cpu_seconds();
    Bench& bench = benches_.local();
    const Cell* cell = plan_.cells[job.cell].get();
    try {
      if (bench.cell != cell) {
        bench = {};
        bench = {cell, cell->worker()};
      }
      job.outcome = bench.worker->run(job.first, job.count);
    } catch (const std::bad_alloc&) {
      job.outcome.error = "it ran out of memory";
    } catch (const std::exception& error) {
      job.outcome.error = error.what();
      if (job.outcome.error.empty()) job.outcome.error = "it threw an exception";
    } catch (...) {
      job.outcome.error = "it threw something that is not a std::exception";
    }
    if (!job.outcome.error.empty()) {
      abandoned_[job.cell] = true;
      bench = {};
    }
    job.outcome.cpu_seconds = thread_cpu_seconds() - start;
    return job;
  }

  void collect(Job job) {
    outcomes_[job.cell].append(std::move(job.outcome));
    if (listener_)
      listener_(job.cell, static_cast<double>(job.first + job.count) / plan_.cells[job.cell]->episodes);
  }

  const Plan& plan_;
  const Listener& listener_;
  std::vector<Outcome> outcomes_;
  std::vector<std::atomic<bool>> abandoned_;
  tbb::enumerable_thread_specific<Bench> benches_;
  std::size_t cell_ = 0;
  int started_ = 0;
};

/// A cell that threw keeps no scores: which of its blocks had run would depend on the threads.
void discard(const Plan& plan, const Cell& cell, Outcome& outcome) {
  const std::vector failed(cell.episodes, not_a_number);
  outcome.measures.assign(cell.measures.size(),
                          {failed, plan.overs.size() > 1 ? failed : std::vector<double>{}, {}});
  outcome.failures.clear();
  outcome.traces.clear();
  outcome.gains.reset();
}

}  // namespace

void with_threads(int threads, const std::function<void()>& work) {
  if (threads == 0) threads = tbb::info::default_concurrency();
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute(work);
}

std::vector<Outcome> run_plan(const Plan& plan, const Listener& listener) {
  auto outcomes = Scheduler(plan, listener).run(tbb::this_task_arena::max_concurrency());
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (!outcomes[i].error.empty()) discard(plan, *plan.cells[i], outcomes[i]);
    outcomes[i].part_seconds.resize(plan.parts.size());
  }
  return outcomes;
}

}  // namespace filterbench::host
