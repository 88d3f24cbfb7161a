// What planning a filter study and planning a gain study share.
#pragma once

#include "plan.hpp"

namespace filterbench::host {

/// One recipe, or the candidates for a tuned one.
using Candidates = std::vector<Recipe>;

struct Planner {
  const Scenario& scenario;
  const Registry& registry;
  const Limits& limits;
  Faults& faults;
  Plan& plan;

  /// Resolves the plugins listed under `key`, and records them. Those with faults are left out.
  std::vector<Recipe> enlist(const std::string& key, Kind kind, const std::vector<Choice>& choices);
  std::vector<Candidates> enlist_tunable(const std::string& key, Kind kind,
                                         const std::vector<Choice>& choices);

  /// Does `work`, which builds this recipe, unless that crashes or hangs; then it returns the cause.
  [[nodiscard]] std::string attempt(const Recipe& recipe, const std::function<void()>& work) const;
  /// The same for a plugin that every cell needs, whose crash is therefore a fault.
  void insist(const Recipe& recipe, const std::function<void()>& work) const;

  void add_cell(std::vector<std::shared_ptr<Cell>> candidates) const;
};

void plan_filter_study(Planner& planner);
void plan_gain_study(Planner& planner);

}  // namespace filterbench::host
