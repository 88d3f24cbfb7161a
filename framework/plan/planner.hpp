// What planning a filter study and planning a gain study share.
#pragma once

#include <set>

#include "plan.hpp"

namespace filterbench::host {

/// One spec, or the candidates for a tuned one.
using Candidates = std::vector<PluginSpec>;

/// Why each of the numbered attempts to build a plugin has killed a worker.
using Crashes = std::map<int, std::string>;

struct Planner {
  const Scenario& scenario;
  const Registry& registry;
  const Limits& limits;
  const Crashes& crashes;
  Faults& faults;
  Plan& plan;
  int attempts = 0;
  /// Collects the faults of a plugin that is tried on one system or problem, until `take_refusal`.
  Faults pairing_faults{};
  std::map<std::string, std::vector<Faults::Fault>> refusals{};
  std::set<std::string> working{};

  /// Resolves the plugins listed under `key`, and records them. Those with faults are left out.
  std::vector<PluginSpec> enlist(const std::string& key, Kind kind, const std::vector<Choice>& choices);
  std::vector<Candidates> enlist_tunable(const std::string& key, Kind kind,
                                         const std::vector<Choice>& choices);

  /// Does `work`, which builds this spec, unless that has crashed or hung before; then it returns the cause.
  [[nodiscard]] std::string attempt(const PluginSpec& spec, const std::function<void()>& work);
  /// The same for a plugin that every cell needs, whose crash is therefore a fault.
  void insist(const PluginSpec& spec, const std::function<void()>& work);

  /// Why the plugin has just refused its pairing; empty if it has not.
  std::string take_refusal(const PluginSpec& spec);
  void note_that_it_works(const PluginSpec& spec);
  /// A refusal is bad input if nothing can run, or if it is of a value that the scenario gives and that works
  /// nowhere. Any other only makes its cells inapplicable.
  void raise_refusals();

  void add_cell(std::vector<Cell> candidates) const;
};

void plan_filter_study(Planner& planner);
void plan_gain_study(Planner& planner);

/// The cells of a study, by building its plugins in this process.
Plan plan_cells(const Scenario& scenario, const Registry& registry, const Limits& limits,
                const Crashes& crashes, Faults& faults);

}  // namespace filterbench::host
