#include "scenario.hpp"

#include <fmt/format.h>

#include "fields.hpp"

namespace filterbench::host {
namespace {

const Place top;

/// Checks the top level and writes its defaults into the document. Faulty values become null.
void check_top_level(Scenario& scenario, std::vector<std::string> other_keys, Faults& faults) {
  other_keys.insert(other_keys.end(), {"measures", "objective", "expect"});
  scenario.document.update(
      check_fields(scenario.document, top, top_level_parameters(scenario.study), other_keys, faults));
}

Objective read_objective(const Json& given, Faults& faults) {
  if (given.is_null()) return {};
  const Json fields = check_fields(given.is_string() ? Json{{"measure", given}} : given, top / "objective",
                                   objective_parameters(), {}, faults);
  const auto text = [&](const char* key) {
    return fields[key].is_null() ? "" : fields[key].get<std::string>();
  };
  return {text("measure"), text("over")};
}

std::optional<int> optional_count(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<int>());
}

void read_filter_study(Scenario& scenario, Faults& faults) {
  Json& document = scenario.document;

  scenario.recorded = !document["data"].is_null();
  for (const char* key : {"episodes", "steps", "controllers"}) {
    if (scenario.recorded && document.erase(key) > 0)
      faults.notes.push_back(fmt::format("/{} is not used with recorded data", key));
  }
  check_top_level(scenario, {"systems", "filters", "controllers", "referee", "data"}, faults);
  if (scenario.recorded) document["episodes"] = nullptr;
  scenario.episodes = optional_count(document["episodes"]).value_or(1);
  scenario.replicates = optional_count(document["replicates"]).value_or(10);
  if (!scenario.recorded && !document["replicates"].is_null())
    faults.add(top / "replicates", R"(belongs with "data"; a simulation has "episodes")");
  scenario.steps = optional_count(document["steps"]);
  scenario.burn_in = optional_count(document["burn_in"]);
  scenario.systems = read_choices(document["systems"], top / "systems", faults);
  scenario.filters = read_choices(document["filters"], top / "filters", faults, Tuning::allowed);
  if (!document["referee"].is_null())
    scenario.referee = read_choice(document["referee"], top / "referee", faults);
  if (!scenario.recorded) {
    if (document["controllers"].is_null()) document["controllers"] = {"zero"};
    scenario.controllers =
        read_choices(document["controllers"], top / "controllers", faults, Tuning::allowed);
  }
  if (!document["measures"].is_null()) return;
  document["measures"] = scenario.recorded ? Json{"log-likelihood", "renyi2"} : Json{"renyi2", "rmse", "nll"};
  const auto has_truth = [](const Json& keys) { return keys.contains("truth") && !keys["truth"].empty(); };
  const Json files = document["data"].contains("files") ? document["data"]["files"] : Json();
  if (has_truth(document["data"]) || std::any_of(files.begin(), files.end(), has_truth))
    document["measures"].push_back("rmse");
}

void read_gain_study(Scenario& scenario, Faults& faults) {
  Json& document = scenario.document;

  check_top_level(scenario, {"problems", "gains"}, faults);
  scenario.episodes = optional_count(document["trials"]).value_or(1);
  for (const Json& entry : document["particles"]) {
    const int count = entry;
    if (entry != count || std::ranges::count(scenario.particles, count) > 0)
      faults.add(top / "particles", "must list different whole numbers");
    scenario.particles.push_back(count);
  }
  scenario.problems = read_choices(document["problems"], top / "problems", faults);
  scenario.gains = read_choices(document["gains"], top / "gains", faults, Tuning::allowed);
  if (document["measures"].is_null()) document["measures"] = {"gain-error"};
}

}  // namespace

std::vector<Parameter> top_level_parameters(Study study) {
  std::vector<Parameter> all{{"trials", Type::integer, "200", "Trials per cell", between(1, 1e9)},
                             {"particles", Type::numbers, "[500]", "Particle counts", between(2, 1e8)}};
  if (study == Study::filter) {
    all = {
        {"episodes", Type::integer, "1000", "Episodes per cell", between(1, 1e9)},
        {"steps", Type::integer, optional, "The last step of an episode", between(0, most_steps)},
        {"burn_in", Type::integer, optional, "Steps left out of the means over time", between(0, most_steps)},
        {"per_row_files", Type::flag, optional,
         "Whether every step is written; if left out, unless the files would be huge"},
        {"replicates", Type::integer, optional,
         "Runs of a random filter on a single log, each with other draws; 10 if left out", between(1, 1e6)}};
  }
  all.insert(all.end(),
             {{"study", Type::text, R"("filter")", "What is compared", one_of({"filter", "gain"})},
              {"description", Type::text, optional, "Any text"},
              {"seed", Type::integer, "1", "Of every random stream", between(0, 0x1p53)},
              {"tuning_episodes", Type::integer, optional, "Episodes or trials per tuned candidate",
               between(1, 1e9)},
              {"$schema", Type::text, optional, "For editors: a file written by 'filterbench schema'"}});
  return all;
}

std::vector<Parameter> objective_parameters() {
  return {{"measure", Type::text, optional, "The measure by which cells are ranked and tuned"},
          {"over", Type::text, optional, "At the last step, or averaged over the steps",
           one_of({"final", "time"})}};
}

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
  scenario.measures = read_choices(labelled_by_states(read["measures"]), top / "measures", faults);
  scenario.objective = read_objective(read["objective"], faults);
  scenario.tuning_episodes =
      optional_count(read["tuning_episodes"]).value_or(std::clamp(scenario.episodes, 20, 2000));
  scenario.expectations =
      read_expectations(read["expect"], top / "expect", columns_of(scenario.study), faults);
  return scenario;
}

}  // namespace filterbench::host
