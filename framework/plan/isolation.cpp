#include "isolation.hpp"

#include "planner.hpp"
#include "platform/child.hpp"
#include "transfer.hpp"

namespace filterbench::host {
namespace {

/// The limits of time apply to each attempt, and not to the host's own work between them.
Reply await_plan(Child& child) {
  int watched = 0;
  double began = 0;
  while (true) {
    Child::wait_for_any(std::array{&child});
    const int attempt = child.heartbeat().attempt;
    if (std::exchange(watched, attempt) != attempt || attempt == 0) began = child.running_seconds();
    auto reply = child.reply(child.running_seconds() - began);
    if (reply && (reply->kind != Reply::overdue || (attempt > 0 && attempt == child.heartbeat().attempt)))
      return std::move(*reply);
  }
}

}  // namespace

Plan plan_in_isolation(const Scenario& scenario, const Registry& registry, const Limits& limits,
                       Faults& faults) {
  const auto entries = registry.entries();
  if (std::ranges::all_of(entries, [](const Entry* entry) { return entry->library.installed; }))
    return plan_cells(scenario, registry, limits, {}, faults);
  for (Crashes crashes;;) {
    Child child(limits, "plan");
    child.send(Sender().pack(registry, scenario, limits, crashes, faults));
    const Reply reply = await_plan(child);
    if (!reply.failed()) {
      Plan plan;
      Receiver(&registry).unpack(reply.text, plan, faults);
      return plan;
    }
    const int attempt = child.heartbeat().attempt;
    if (attempt == 0) throw std::runtime_error("the run could not be planned: " + reply.text);
    crashes.erase(crashes.upper_bound(attempt), crashes.end());  // later attempts may now have other numbers
    crashes[attempt] = reply.text;
  }
}

std::string serve_planning(const std::string& request) {
  Registry registry;
  Scenario scenario;
  Limits limits;
  Crashes crashes;
  Faults faults;
  Receiver().unpack(request, registry, scenario, limits, crashes, faults);
  const Plan plan = plan_cells(scenario, registry, limits, crashes, faults);
  return Sender().pack(plan, faults);
}

}  // namespace filterbench::host
