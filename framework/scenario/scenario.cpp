#include "scenario.hpp"

#include <fmt/format.h>

#include "fields.hpp"

namespace filterbench::host {
namespace {

const Place top;

/// Checks the top level and writes its defaults into the document. Faulty values become null.
void check_top_level(Json& document, std::vector<Parameter> parameters,
                     const std::vector<std::string>& other_keys, Faults& faults) {
  parameters.push_back({"study", Type::text, R"("filter")", "", one_of({"filter", "gain"})});
  parameters.push_back({"description", Type::text, optional, ""});
  parameters.push_back({"seed", Type::integer, "1", "", between(0, 0x1p53)});
  document.update(check_fields(document, top, parameters, other_keys, faults));
}

std::optional<int> optional_count(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<int>());
}

void read_filter_study(Scenario& scenario, Faults& faults) {
  Json& document = scenario.document;
  scenario.columns = {"system", "filter", "controller"};
  scenario.recorded = !document["data"].is_null();
  for (const char* key : {"episodes", "steps", "controllers"}) {
    if (scenario.recorded && document.erase(key) > 0)
      faults.notes.push_back(fmt::format("/{} is not used with recorded data", key));
  }
  check_top_level(document,
                  {{"episodes", Type::integer, scenario.recorded ? optional : "1000", "", between(1, 1e9)},
                   {"steps", Type::integer, optional, "", between(0, 1e7)},
                   {"burn_in", Type::integer, optional, "", between(0, 1e7)}},
                  {"systems", "filters", "controllers", "measures", "referee", "data", "expect"}, faults);
  scenario.episodes = optional_count(document["episodes"]).value_or(1);
  scenario.steps = optional_count(document["steps"]);
  scenario.burn_in = optional_count(document["burn_in"]);
  scenario.systems = read_choices(document["systems"], top / "systems", faults);
  scenario.filters = read_choices(document["filters"], top / "filters", faults);
  if (!document["referee"].is_null())
    scenario.referee = read_choice(document["referee"], top / "referee", faults);
  if (scenario.recorded) {
    scenario.recording = read_recording(document["data"], top / "data", scenario.folder, faults);
  } else {
    if (document["controllers"].is_null()) document["controllers"] = {"zero"};
    scenario.controllers = read_choices(document["controllers"], top / "controllers", faults);
  }
  if (!document["measures"].is_null()) return;
  document["measures"] = scenario.recorded ? Json{"log-likelihood", "renyi2"} : Json{"renyi2", "rmse", "nll"};
  if (scenario.recording && !scenario.recording->truth.empty()) document["measures"].push_back("rmse");
}

void read_gain_study(Scenario& scenario, Faults& faults) {
  Json& document = scenario.document;
  scenario.columns = {"problem", "gain", "particles"};
  check_top_level(document,
                  {{"trials", Type::integer, "200", "", between(1, 1e9)},
                   {"particles", Type::numbers, "[500]", "", between(2, 1e8)}},
                  {"problems", "gains", "measures", "expect"}, faults);
  scenario.episodes = optional_count(document["trials"]).value_or(1);
  for (const Json& entry : document["particles"]) {
    const int count = entry;
    if (entry != count || std::ranges::count(scenario.particles, count) > 0)
      faults.add(top / "particles", "must list different whole numbers");
    scenario.particles.push_back(count);
  }
  scenario.problems = read_choices(document["problems"], top / "problems", faults);
  scenario.gains = read_choices(document["gains"], top / "gains", faults);
  if (document["measures"].is_null()) document["measures"] = {"gain-error"};
}

}  // namespace

Scenario read_scenario(Json document, const std::filesystem::path& folder, Faults& faults) {
  Scenario scenario;
  scenario.folder = folder;
  scenario.lists_measures = document.contains("measures");
  if (!document.contains("study") && document.contains("gains")) document["study"] = "gain";
  const Json study = document.value("study", Json());
  scenario.study =
      study == "gain" || (study != "filter" && document.contains("gains")) ? Study::gain : Study::filter;
  scenario.document = std::move(document);
  (scenario.study == Study::gain ? read_gain_study : read_filter_study)(scenario, faults);

  Json& read = scenario.document;
  if (!read["seed"].is_null()) scenario.seed = read["seed"];
  scenario.measures = read_choices(read["measures"], top / "measures", faults);
  scenario.expectations = read_expectations(read["expect"], top / "expect", scenario.columns, faults);
  return scenario;
}

}  // namespace filterbench::host
