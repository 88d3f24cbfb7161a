#include "check_service.hpp"

#include "plan/transfer.hpp"

namespace filterbench::host {

std::vector<Check> checks_for(const Subject& subject) {
  if (subject.cell) return scenario_checks(*subject.cell);
  // In the order of Plugin::factory.
  constexpr std::array lists{system_checks,  filter_checks,       filter_checks,     gain_checks,
                             measure_checks, gain_measure_checks, controller_checks, problem_checks};
  return lists[subject.spec.entry->plugin.factory.index()](subject.spec);
}

Reply run_check(const Subject& subject, int index) {
  return Child({.stall_seconds = 120}, "verify").ask(Sender().pack(subject.spec, subject.cell, index));
}

std::string serve_check(const std::string& request) {
  Receiver receiver;
  Subject subject;
  int index = 0;
  receiver.unpack(request, subject.spec, subject.cell, index);
  try {
    return checks_for(subject).at(index).run(), "";
  } catch (const Inapplicable& skip) {
    return skip.reason;
  }
}

}  // namespace filterbench::host
