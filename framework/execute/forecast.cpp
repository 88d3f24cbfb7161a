#include "forecast.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <numeric>
#include <sstream>

#include "block_service.hpp"
#include "fit/fit_worker.hpp"
#include "packing.hpp"
#include "platform/child.hpp"
#include "platform/clocks.hpp"
#include "train/training.hpp"

namespace filterbench::host {
namespace {

constexpr double most_pilot_seconds = 10;
/// As a number is written, with its comma.
constexpr double number_bytes = 20;

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1.024e-3 * static_cast<double>(usage.ru_maxrss);
}

/// The start of a cell: its first few steps, in at most one batch.
struct Pilot {
  int steps = 0, episodes = 0;
  double seconds = 0;
  Outcome outcome{};  ///< of the first batch, which has the traces
};

Pilot fly(WorkerFactory& factory, Cell cell, int steps, int episodes) {
  Pilot pilot{cell.steps = std::min(cell.steps, steps), episodes};
  factory.turn_to(cell);
  const auto worker = factory.worker(Phase::pilot);
  const auto* work = std::get_if<FilterWork>(&cell.work);
  const bool is_recorded = work != nullptr && work->testbed->recording != nullptr;
  if (is_recorded) pilot.steps = std::min(pilot.steps, work->testbed->steps_of(0));
  // A second batch is past the page faults, and in a simulation past the traces.
  for (int batch = 0; batch < 2 && pilot.seconds < 0.1; ++batch) {
    const double start = process_cpu_seconds();
    Outcome outcome = worker->run(is_recorded ? 0 : batch * cell.batch, episodes);
    pilot.seconds = process_cpu_seconds() - start;
    if (batch == 0) pilot.outcome = std::move(outcome);
  }
  return pilot;
}

/// Of all its episodes.
double total_steps(const Cell& cell) {
  const auto* work = std::get_if<FilterWork>(&cell.work);
  const double usual = work != nullptr ? work->testbed->usual_steps() : 0;
  return (usual + 1) * cell.episodes;
}

double seconds_to_fit(const Cell& cell, const Pilot& pilot) {
  if (!cell.is_to_be_fitted()) return 0;
  const auto& parts = pilot.outcome.part_seconds;
  const double share = (parts[system_part] + parts[filter_part]) / std::reduce(parts.begin(), parts.end());
  return share * pilot.seconds / (pilot.steps + 1) *
         usual_steps_of_fit(std::get<FilterWork>(cell.work).free.size(), total_steps(cell));
}

/// What a pilot's outcome will have grown to in the whole cell: as bytes in memory, and as text.
std::pair<double, double> final_bytes(const Cell& cell, const Pilot& pilot) {
  const Outcome& outcome = pilot.outcome;
  const double label = static_cast<double>(cell_name(cell.labels).size()) + 12, flown = pilot.steps + 1;
  const double blocks = Assembly(cell, cell.episodes).blocks(),
               measures = static_cast<double>(cell.measures.size());
  double kept = 16 * measures * cell.episodes, text = kept;
  double stored = 0;  // beyond what is kept, since each block has its own
  for (const Scores& scores : outcome.measures) {
    const double rows = static_cast<double>(std::ranges::count_if(
                            scores.steps, [](const Tally& step) { return step.count > 0; })) *
                        (cell.steps + 1) / flown;
    const double tallies = scores.steps.empty() ? 0 : sizeof(Tally) * (cell.steps + 1.0);
    kept += tallies, stored += (blocks - 1) * tallies;
    text += rows * (label + (cell.episodes > 1 ? 2 : 1) * number_bytes);
  }
  for (const Estimates& estimates : outcome.estimates) {
    const Recording& logs = *std::get<FilterWork>(cell.work).testbed->recording;
    const double growth = (logs.usual_steps() + 1) * logs.size() / flown;
    const auto numbers = static_cast<double>(estimates.values.size()),
               innovations = static_cast<double>(estimates.innovations.size());
    kept += growth * (8 * numbers + sizeof(Innovation) * innovations);
    text += growth * (flown * estimates.states + innovations) * (label + 2.5 * number_bytes);
  }
  for (const Trace& trace : outcome.traces) {
    const int rows = 2 + 3 * trace.mean.block().rows + trace.observations.block().rows +
                     trace.controls.block().rows + trace.known.block().rows;
    const double numbers = rows * std::min(cell.steps + 1.0, 1.0 * Trace::most_windows(cell.per_row));
    kept += 8 * numbers, text += number_bytes * numbers;
  }
  return {kept, kept + stored + text};
}

Forecast ask(const char* service, const std::string& request, Limits limits) {
  limits.seconds = limits.stall_seconds = most_pilot_seconds;
  const Reply reply = Child(limits, service).ask(request);
  if (reply.kind == Reply::overdue) return {.cpu_seconds = most_pilot_seconds, .is_lower_bound = true};
  if (reply.failed()) return {.error = reply.text};
  Forecast cost;
  std::istringstream(reply.text) >> cost.cpu_seconds >> cost.megabytes >> cost.disk_megabytes;
  return cost;
}

}  // namespace

/// It starts with one step of one episode, and grows until it is long enough to time.
std::string serve_pilot(const std::string& request) {
  Receiver receiver;
  Cell cell;
  receiver.unpack(request, cell);
  WorkerFactory factory;
  const int batch = std::min(cell.batch, cell.episodes);
  Pilot pilot = fly(factory, cell, 1, 1);
  if (batch > 1 && pilot.seconds * batch < 2) pilot = fly(factory, cell, 1, batch);
  for (int steps = 8; pilot.seconds < (steps == 8 ? 0.2 : 0.005) && steps < 8 * cell.steps; steps *= 8)
    pilot = fly(factory, cell, steps, pilot.episodes);
  const auto [kept, disk] = final_bytes(cell, pilot);
  const double history =
      8.0 * static_cast<double>(cell.measures.size()) * batch * (cell.per_row ? cell.steps : 0);
  // Writing text takes about 1.5 ns a byte. A result is copied as it leaves its worker.
  return fmt::format("{} {} {}",
                     pilot.seconds * total_steps(cell) / (pilot.steps + 1) / pilot.episodes + 1.5e-9 * disk +
                         seconds_to_fit(cell, pilot),
                     peak_megabytes() + 1e-6 * (history + 2 * kept), 1e-6 * disk);
}

/// It trains for a second after the learner's first report of progress, and extrapolates from those reports.
std::string serve_training_pilot(const std::string& request) {
  struct Enough {};
  Receiver receiver;
  TrainingJob job;
  receiver.unpack(request, job);
  Checkpoints checkpoints({});
  std::optional<std::pair<double, double>> first;  // the fraction done, and when
  double remaining = 0;
  try {
    train(job, 1, checkpoints, [&](double fraction) {
      const double now = process_cpu_seconds();
      if (!first) first = {fraction, now};
      if (now < first->second + 1 || fraction <= first->first) return;
      remaining = (now - first->second) * (1 - fraction) / (fraction - first->first);
      throw Enough();
    });
  } catch (const Enough&) {  // NOLINT(bugprone-empty-catch)
  }
  return fmt::format("{} {} {}", process_cpu_seconds() + remaining, peak_megabytes(),
                     1e-6 * number_bytes * static_cast<double>(job.shape.weights));
}

Forecast forecast(const Cell& cell, const Limits& limits) {
  Forecast cost = ask("pilot", Sender().pack(cell), limits);
  if (cost.is_lower_bound) cost.cpu_seconds *= total_steps(cell) / 2 / std::min(cell.batch, cell.episodes);
  return cost;
}

Forecast forecast(const TrainingJob& job, const Limits& limits) {
  return ask("training-pilot", Sender().pack(job), limits);
}

}  // namespace filterbench::host
