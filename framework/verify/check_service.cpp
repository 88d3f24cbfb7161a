#include "check_service.hpp"

#include "plan/transfer.hpp"

namespace filterbench::host {

std::vector<Check> checks_for(const PluginSpec& spec) {
  // In the order of Plugin::factory.
  constexpr std::array lists{system_checks,       filter_checks,     gain_checks,   measure_checks,
                             gain_measure_checks, controller_checks, problem_checks};
  return lists[spec.entry->plugin.factory.index()](spec);
}

Reply run_check(const PluginSpec& spec, int index) {
  return Child({.stall_seconds = 120}, "verify").ask(Sender().pack(spec, index));
}

std::string serve_check(const std::string& request) {
  Receiver receiver;
  PluginSpec spec;
  int index = 0;
  receiver.unpack(request, spec, index);
  try {
    return checks_for(spec).at(index).run(), "";
  } catch (const Inapplicable& skip) {
    return skip.reason;
  }
}

}  // namespace filterbench::host
