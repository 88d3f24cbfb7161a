#include "migration.hpp"

namespace filterbench::host {
namespace {

/// These took the root of the mean over the states at each step.
const std::map<std::string, std::string> roots_of_format_1{{"rmse", "spatial-rmse"},
                                                           {"mode-rmse", "mode-spatial-rmse"},
                                                           {"cramer-rao-rmse", "cramer-rao-spatial-rmse"}};

double states_scored(const Json& measure, const Json& scenario, const CellInfo& cell) {
  if (measure.contains("states")) return static_cast<double>(measure["states"].size());
  return scenario.contains("data") ? static_cast<double>(scenario["data"].at("truth").size())
                                   : cell.states.size();
}

}  // namespace

void complete_format_1(Json& manifest) {
  manifest.update({{"scores_checksum", ""}, {"inapplicable", Json::array()}});
  for (Json& measure : manifest.at("measures")) measure.update({{"root", false}, {"doubt", ""}});
  for (Json& cell : manifest.at("cells")) {
    cell.update({{"plain", false},
                 {"training_seconds", 0},
                 {"scored_states", Json::array()},
                 {"inputs", ""},
                 {"diverged_episodes", Json::array()},
                 {"doubts", Json::object()}});
  }
  for (Json& failure : manifest.at("failures")) failure["detail"] = "";
}

void rename_format_1_measures(Results& results) {
  if (!results.of_filters()) return;
  for (Json& definition : results.resolved.at("measures")) {
    const std::string type = definition.at("type"), label = definition.at("label");
    std::string name = label;
    if (roots_of_format_1.contains(type)) {
      definition["type"] = roots_of_format_1.at(type);
      if (label == type && results.cells[0].find(roots_of_format_1.at(type)) < 0)
        name = roots_of_format_1.at(type);
      definition["label"] = name;
    }
    for (const std::string prefix : {"", "referee-"}) {
      if (results.objective.measure == prefix + label)
        results.resolved["objective"]["measure"] = results.objective.measure = prefix + name;
      for (CellInfo& cell : results.cells) {
        if (cell.find(prefix + label) < 0) continue;
        Reported& measure = cell.measures[cell.find(prefix + label)];
        measure.stored_name = std::exchange(measure.name, prefix + name);
        // These were means over the states, and are sums now.
        if (type == "mse" || type == "cramer-rao-mse")
          measure.stored_factor = states_scored(definition, results.resolved, cell);
      }
    }
  }
  if (const int m = results.objective_measure(); m >= 0) {
    if (results.cells[0].measures[m].cumulative)
      results.resolved["objective"]["over"] = results.objective.over = "final";
    for (Audition& tried : results.auditions) {
      const auto cell = std::ranges::find(results.cells, tried.labels, &CellInfo::labels);
      if (cell == results.cells.end()) continue;
      tried.mean *= cell->measures[m].stored_factor;
      tried.standard_error *= cell->measures[m].stored_factor;
    }
  }
}

}  // namespace filterbench::host
