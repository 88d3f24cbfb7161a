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

/// Format 1 has no CPU time of training. Every learner declares "policy", and a trained one's file has its
/// label.
bool has_policy(const Json& manifest, const Json& cell) {
  const std::string label = cell.value("controller", "");
  const auto is_saved = [&](const Json& controller) {
    return controller.at("label") == label &&
           (controller.contains("policy") || controller.at("type") == "neural");
  };
  const auto is_trained = [&](const Json& policy) {
    return policy.at("file").get<std::string>().ends_with("_" + label + ".json");
  };
  const Json controllers = manifest.at("scenario").value("controllers", Json::array());
  return std::any_of(controllers.begin(), controllers.end(), is_saved) ||
         std::any_of(manifest.at("policies").begin(), manifest.at("policies").end(), is_trained);
}

}  // namespace

void complete_format_1(Json& manifest) {
  manifest.update({{"scores_checksum", ""}, {"inapplicable", Json::array()}});
  for (Json& measure : manifest.at("measures")) measure.update({{"root", false}, {"doubt", ""}});
  for (Json& cell : manifest.at("cells")) {
    cell.update({{"plain", false},
                 {"training_seconds", has_policy(manifest, cell) ? Json() : Json(0)},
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
    for (const Scored belief : {Scored::filtered, Scored::referee}) {
      const std::string prefix = prefix_of(belief);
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
    for (TuningScore& tried : results.tuning_scores) {
      const auto cell = std::ranges::find(results.cells, tried.labels, &CellInfo::labels);
      if (cell == results.cells.end()) continue;
      tried.mean *= cell->measures[m].stored_factor;
      tried.standard_error *= cell->measures[m].stored_factor;
    }
  }
}

}  // namespace filterbench::host
