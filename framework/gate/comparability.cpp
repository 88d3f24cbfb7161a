#include "comparability.hpp"

#include <fmt/format.h>

namespace filterbench::host {
namespace {

constexpr const char* undo_or_renew = "; undo that, or renew the baseline";

/// Unlike a scenario's, the keys of this type have no order.
using Definition = nlohmann::json;

Definition definition_of(const Results& results, const std::string& list, const std::string& label) {
  if (!results.resolved.contains(list)) return {};
  for (const Json& entry : results.resolved[list]) {
    if (entry.value("label", Json()) != label) continue;
    Definition definition = entry;
    for (Definition& value : definition) {  // one formula may have been recorded as a list of one
      if (value.is_array() && value.size() == 1 && list == "systems") value = Definition(value[0]);
    }
    return definition;
  }
  return {};
}

Definition definition_of(const Results& results, const Reported& measure) {
  return definition_of(results, "measures", measure.label());
}

/// The first place at which two definitions differ; empty if there is none.
std::string first_change(const Definition& before, const Definition& after) {
  const Definition changes = Definition::diff(before, after);
  if (changes.empty()) return "";
  const std::string pointer = changes[0]["path"];
  return pointer.empty() ? "definition" : pointer.substr(1);
}

/// A filter may have gained parameters between two formats, and so defaults that the baseline does not list.
std::string other_referee(const CellPair& cells) {
  Definition before = cells.baseline.resolved.value("referee", Json()),
             after = cells.now.resolved.value("referee", Json());
  if (!before.is_object() || !after.is_object()) return "";
  if (cells.baseline.version != cells.now.version) {
    for (const auto& [key, value] : before.items()) after.emplace(key, value);
    for (const auto& [key, value] : after.items()) before.emplace(key, value);
  }
  before.erase("label"), after.erase("label");
  return first_change(before, after);
}

}  // namespace

Json states_of(const Results& results, const Reported& measure) {
  const Definition definition = definition_of(results, measure);
  return definition.contains("states") ? Json(definition["states"]) : Json();
}

double quantile_level_of(const Results& results, const Reported& measure) {
  const Definition definition = definition_of(results, measure);
  return definition.contains("quantile") && definition["quantile"].is_number()
             ? definition["quantile"].get<double>()
             : not_a_number;
}

std::string other_task(const CellPair& cells) {
  const CellInfo &before = cells.before(), &after = cells.after();
  const Json &old_scenario = cells.baseline.resolved, &new_scenario = cells.now.resolved;
  const std::string &kind = cells.now.columns[0], &label = before.labels[0];
  const auto differs = [&](const char* key) {
    return old_scenario.value(key, Json()) != new_scenario.value(key, Json());
  };
  const std::string change = first_change(definition_of(cells.baseline, kind + "s", label),
                                          definition_of(cells.now, kind + "s", label));
  if (!change.empty()) return fmt::format("the {}'s {} differs{}", kind, change, undo_or_renew);
  if (before.steps != after.steps)
    return fmt::format("it has {} steps and the baseline {}{}", after.steps, before.steps, undo_or_renew);
  if (differs("burn_in")) return fmt::format("burn_in differs{}", undo_or_renew);
  // Format 1 has no fingerprint of what was read.
  const bool fingerprinted = std::min(cells.baseline.version, cells.now.version) > 1;
  if (fingerprinted ? before.inputs != after.inputs : differs("data"))
    return fmt::format("the log, or a file that the {} reads, differs{}", kind, undo_or_renew);
  if (const std::string key = other_referee(cells); !key.empty())
    return fmt::format("the referee's {} differs{}", key, undo_or_renew);
  return "";
}

std::string too_few_episodes(const CellPair& cells) {
  const int before = cells.before().episodes, after = cells.after().episodes;
  if (2 * after >= before ||
      (cells.now.is_on_one_log() && after == 1 && cells.now.resolved.value("replicates", 0) != 1))
    return "";
  return fmt::format("its {} {} are too few to check the baseline's {}; run as many, or renew the baseline",
                     after, cells.now.is_on_one_log() ? "replicates" : cells.now.episodes_word(), before);
}

std::string other_measure(const CellPair& cells, const Reported& measure) {
  const bool is_here = cells.after().find(measure.name) >= 0;
  if (!is_here && !measure.stored_name.empty() && measure.stored_name != measure.name)
    return fmt::format("the baseline's {} is now called {}; measure that too, or renew the baseline",
                       measure.stored_name, measure.name);
  if (!is_here) return "";

  const Definition before = definition_of(cells.baseline, measure);
  if (const std::string change = first_change(before, definition_of(cells.now, measure)); !change.empty())
    return fmt::format("the measure's {} differs{}", change, undo_or_renew);
  if (!measure.cumulative && !before.contains("states") &&
      cells.before().shared_states != cells.after().shared_states)
    return R"(the filters' models share other states; name those to score in "states", and renew the baseline)";
  const bool is_error = measure.unit.empty() && !measure.cumulative &&
                        (measure.meaning == Meaning::loss || measure.meaning == Meaning::reference);
  if (is_error && !before.contains("states") && cells.before().scored_states != cells.after().scored_states)
    return R"(the system names other states to score; renew the baseline)";
  return "";
}

}  // namespace filterbench::host
