#include "planner.hpp"

#include <fmt/format.h>

#include "platform/heartbeat.hpp"

namespace filterbench::host {
namespace {

void note_plugins(const PluginSpec& spec, std::vector<const Entry*>& plugins) {
  if (std::ranges::count(plugins, spec.entry) == 0) plugins.push_back(spec.entry);
  for (const auto& [name, inner] : spec.nested) note_plugins(inner, plugins);
}

std::string key_of(const PluginSpec& spec) { return spec.place.pointer() + spec.label + spec.tuned; }

}  // namespace

std::vector<Candidates> Planner::enlist_tunable(const std::string& key, Kind kind,
                                                const std::vector<Choice>& choices) {
  std::vector<Candidates> all;
  if (!choices.empty()) plan.resolved[key] = Json::array();
  for (const Choice& choice : choices) {
    auto spec = resolve(registry, kind, choice, faults, scenario.folder);
    if (!spec) continue;
    note_plugins(*spec, plan.plugins);
    if (all.empty() || all.back()[0].label != spec->label) {
      all.emplace_back();
      Json& recorded = plan.resolved[key].emplace_back(spec->resolved());
      if (choice.with_lists) recorded.update(*choice.with_lists);
      recorded["label"] = spec->label;
    }
    all.back().push_back(std::move(*spec));
  }
  return all;
}

std::vector<PluginSpec> Planner::enlist(const std::string& key, Kind kind,
                                        const std::vector<Choice>& choices) {
  std::vector<PluginSpec> specs;
  for (Candidates& one : enlist_tunable(key, kind, choices)) specs.push_back(std::move(one[0]));
  return specs;
}

std::string Planner::attempt(const PluginSpec& spec, const std::function<void()>& work) {
  if (crashes.contains(++attempts))
    return fmt::format("while {} was being built, {}", spec.label, crashes.at(attempts));
  show_life();
  own_heartbeat->attempt = attempts;
  work();
  own_heartbeat->attempt = 0;
  return "";
}

void Planner::insist(const PluginSpec& spec, const std::function<void()>& work) {
  if (const std::string cause = attempt(spec, work); !cause.empty()) faults.add(spec.place, cause);
}

std::string Planner::take_refusal(const PluginSpec& spec) {
  const Faults found = std::exchange(pairing_faults, {});
  std::string reason;
  for (Faults::Fault fault : found.all()) {
    const std::string key = fault.pointer.substr(fault.pointer.rfind('/') + 1);
    const bool of_parameter = !key.empty() && std::isdigit(key[0]) == 0 && key != "referee";
    reason += fmt::format("{}{}{}{}", reason.empty() ? "" : "; ", of_parameter ? key : "",
                          of_parameter ? " " : "", fault.problem);
    found.has_exception ? faults.add(fault) : refusals[key_of(spec)].push_back(std::move(fault));
  }
  return reason;
}

void Planner::note_that_it_works(const PluginSpec& spec) { working.insert(key_of(spec)); }

void Planner::raise_refusals() {
  for (const auto& [key, found] : refusals) {
    for (const Faults::Fault& fault : found) {
      Json::json_pointer parameter(fault.pointer);  // as in /filters/0/model
      while (std::ranges::count(parameter.to_string(), '/') > 3) parameter.pop_back();
      const bool is_given =
          std::ranges::count(fault.pointer, '/') > 2 && scenario.document.contains(parameter);
      if (plan.cells.empty() || (is_given && !working.contains(key))) faults.add(fault);
    }
  }
}

void Planner::add_cell(std::vector<Cell> candidates) const {
  if (candidates.empty()) return;
  TuningGroup group{plan.cells.size(), {}};
  for (Cell& cell : candidates) {
    for (const std::string& label : cell.labels) cell.identity.add(label);
    cell.identity.add({fmt::format("{} {}", scenario.seed, cell.episodes), host_fingerprint()});
    plan.fingerprint = fingerprint(plan.fingerprint + cell.identity.name());
    group.candidates.push_back(std::make_shared<const Cell>(std::move(cell)));
  }
  plan.cells.push_back(group.candidates[0]);
  if (!plan.cells.back()->tuned.empty()) plan.tuning_groups.push_back(std::move(group));
}

Plan plan_cells(const Scenario& scenario, const Registry& registry, const Limits& limits,
                const Crashes& crashes, Faults& faults) {
  Plan plan;
  plan.StudyInfo::operator=(StudyInfo::of(scenario.study));
  plan.recorded = scenario.recorded;
  plan.tuning_episodes = scenario.tuning_episodes;
  for (const auto& [key, value] : scenario.document.items()) {
    if (!value.is_null()) plan.resolved[key] = value;
  }
  Planner planner{scenario, registry, limits, crashes, faults, plan};
  (scenario.study == Study::filter ? plan_filter_study : plan_gain_study)(planner);
  planner.raise_refusals();
  return plan;
}

}  // namespace filterbench::host
