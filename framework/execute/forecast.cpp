#include "forecast.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <sstream>

#include "block_service.hpp"
#include "platform/child.hpp"
#include "platform/clocks.hpp"

namespace filterbench::host {
namespace {

constexpr double most_pilot_seconds = 5;

}  // namespace

std::string serve_pilot(const std::string& request) {
  Receiver receiver;
  Cell cell;
  int episodes = 0;
  receiver.unpack(request, cell, episodes);
  WorkerFactory factory;
  factory.turn_to(cell);
  const auto worker = factory.worker(Phase::pilot);
  double seconds = 0, total = 0;
  // Later batches are past the page faults and the traces.
  for (int batch = 0; batch < 5 && total < 0.02; ++batch) {
    const double start = process_cpu_seconds();
    worker->run(batch * cell.batch, episodes);
    total += seconds = process_cpu_seconds() - start;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return fmt::format("{} {}", seconds, 1.024e-3 * static_cast<double>(usage.ru_maxrss));
}

Forecast forecast(const Cell& cell, Limits limits) {
  const int episodes = std::min(cell.batch, cell.episodes);
  limits.seconds = limits.stall_seconds = most_pilot_seconds;
  const Reply reply = Child(limits, "pilot").ask(Sender().pack(cell, episodes));
  if (reply.kind == Reply::overdue)
    return {.error = fmt::format("its first steps take over {} s", most_pilot_seconds)};
  if (reply.failed()) return {.error = reply.text};
  Forecast cost;
  std::istringstream(reply.text) >> cost.cpu_seconds >> cost.megabytes;
  const double steps = cell.steps + 1.0;
  cost.cpu_seconds *= steps / std::min(steps, pilot_steps + 1.0) * cell.episodes / episodes;
  const double scores =
      static_cast<double>(cell.measures.size()) * (2.0 * cell.episodes + steps * (padded(episodes) + 6));
  const double traces = 5.0 * cell.states.size() * steps * std::min(cell.episodes, 3);
  cost.megabytes += 8e-6 * (scores + traces);
  return cost;
}

}  // namespace filterbench::host
