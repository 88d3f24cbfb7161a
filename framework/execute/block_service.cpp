#include "block_service.hpp"

#include "calibration.hpp"
#include "filter_worker.hpp"
#include "fit/fit_worker.hpp"
#include "gain_study/gain_worker.hpp"
#include "packing.hpp"
#include "platform/clocks.hpp"

namespace filterbench::host {

void WorkerFactory::turn_to(Cell cell) {
  cell_ = std::move(cell);
  if (const auto* work = std::get_if<BrokenWork>(&cell_.work)) throw std::runtime_error(work->cause);
  if (const auto* work = std::get_if<FilterWork>(&cell_.work)) {
    if (std::exchange(built_for_, work->testbed) != work->testbed) testbed_.emplace(*work->testbed);
  }
  if (const auto* work = std::get_if<GainWork>(&cell_.work)) {
    if (std::exchange(built_for_, work->problem) != work->problem)
      problem_ = work->problem->build<Problem>({});
  }
}

std::unique_ptr<Worker> WorkerFactory::worker(Phase phase) const {
  if (phase == Phase::fitting) return fit_worker(cell_, *testbed_);
  return std::holds_alternative<FilterWork>(cell_.work) ? filter_worker(cell_, *testbed_, phase)
                                                        : gain_worker(cell_, *problem_, phase);
}

std::string BlockService::request(Sender& sender, const Cell* cell, Phase phase, int first_episode,
                                  int episodes, bool is_timed) {
  return sender.pack(cell != nullptr ? std::optional(*cell) : std::nullopt, phase, first_episode, episodes,
                     is_timed);
}

std::string BlockService::answer(const std::string& request) {
  std::optional<Cell> cell;
  Phase phase{};
  int first_episode = 0, episodes = 0;
  bool is_timed = false;
  receiver_.unpack(request, cell, phase, first_episode, episodes, is_timed);
  if (cell) {
    worker_.reset();
    factory_.turn_to(std::move(*cell));
  }
  const double start = process_cpu_seconds();  // which cell happens to build a shared system is not its cost
  if (!worker_) worker_ = factory_.worker(phase);
  Outcome outcome = worker_->run(first_episode, episodes);
  outcome.cpu_seconds = process_cpu_seconds() - start;
  outcome.episodes = episodes;
  if (is_timed) worker_->add_timings(first_episode, episodes, outcome);
  if (outcome.timings.empty()) {
    Timing& timing = outcome.timings.emplace_back(outcome.part_seconds, calibration_seconds());
    for (double& part : timing.parts) part /= episodes;
  }
  return pack(outcome);
}

}  // namespace filterbench::host
