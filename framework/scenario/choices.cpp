#include "choices.hpp"

#include <fmt/format.h>

#include <set>

namespace filterbench::host {
namespace {

using Keys = std::vector<std::string>;

/// An object, or a list of plugins.
bool has_parameters(const Json& value) {
  return value.is_object() ||
         (value.is_array() && std::any_of(value.begin(), value.end(), std::mem_fn(&Json::is_object)));
}

bool lists_values(const std::string& key, const Json& value) {
  return (key == "sweep" || key == "tune") && value.is_array();
}

/// The path to the first {`word`: ...} among the parameters, those of nested plugins included.
std::optional<Keys> find_list(const Json& value, const std::string& word) {
  if (!has_parameters(value)) return std::nullopt;
  if (value.contains(word)) return Keys{};
  for (const auto& [key, inner] : value.items()) {
    if (auto path = lists_values(key, inner) ? std::nullopt : find_list(inner, word)) {
      path->insert(path->begin(), key);
      return path;
    }
  }
  return std::nullopt;
}

/// How many plugins a value stands for.
double combinations(const Json& value) {
  if (!has_parameters(value)) return 1;
  double count = 1;
  for (const auto& [key, inner] : value.items()) {
    const bool is_list = lists_values(key, inner);
    double own = is_list ? 0 : combinations(inner);
    for (std::size_t i = 0; is_list && i < inner.size(); ++i) own += combinations(inner[i]);
    count *= std::max(own, 1.0);
  }
  return count;
}

std::string value_label(const Json& value) {
  if (value.is_string()) return value;
  if (value.contains("label")) return value_label(value["label"]);
  if (value.contains("type") && (value.size() == 1 || combinations(value) > 1))
    return value_label(value["type"]);
  return value.dump();
}

using Visit = std::function<void(const Json& value, const Place& place, const std::string& settings)>;

/// Visits every combination of the values listed under `word`.
void multiply_out(const std::string& word, Json value, const Place& place, const std::string& settings,
                  Faults& faults, const Visit& visit) {
  const auto path = find_list(value, word);
  if (!path) return visit(value, place, settings);
  Place at = place;
  Json::json_pointer pointer;
  for (const std::string& key : *path) at = at / key, pointer /= key;
  const Json values = std::move(value[pointer][word]);
  if (path->empty() || value[pointer].size() != 1 || !values.is_array() || values.empty()) {
    return faults.add(
        at, fmt::format(R"(a {0} stands in place of a parameter, as in "particles": {{"{0}": [100, 500]}})",
                        word));
  }
  for (std::size_t i = 0; i < values.size() && faults.count() <= 1000; ++i) {
    value[pointer] = values[i];
    Place redirected = place;
    redirected.redirect(at, at / word / i);
    const std::string setting = fmt::format("{}={}", fmt::join(*path, "."), value_label(values[i]));
    multiply_out(word, value, redirected,
                 settings.empty() ? setting : fmt::format("{},{}", settings, setting), faults, visit);
  }
}

}  // namespace

std::optional<Choice> read_choice(const Json& value, const Place& place, Faults& faults) {
  const Json object = value.is_string() ? Json{{"type", value}} : value;
  if (!object.contains("type") || !object["type"].is_string()) {
    faults.add(place,
               R"(must be a plugin's name, or an object with its name in "type", not )" + excerpt(value));
    return std::nullopt;
  }
  if (find_list(object, "sweep") || find_list(object, "tune")) {
    faults.add(place, "cannot hold a sweep or values to tune; it must be one plugin");
    return std::nullopt;
  }
  const Json label = object.value("label", object["type"]);
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7f; };
  if (!label.is_string() || label.get<std::string>().empty() ||
      std::ranges::any_of(label.get<std::string>(), is_control)) {
    faults.add(place / (object.contains("label") ? "label" : "type"), "must be one line of text");
    return std::nullopt;
  }
  return Choice{object["type"], label, object, place};
}

std::string label_of_measure(const std::string& type, const Json& states) {
  return states.is_null()
             ? type
             : fmt::format("{}[{}]", type, fmt::join(states.get<std::vector<std::string>>(), ","));
}

Json labelled_by_states(Json measures) {
  if (!measures.is_array()) return measures;
  std::multiset<Json> unlabelled;
  for (const Json& measure : measures) {
    if (!measure.contains("label")) unlabelled.insert(measure.contains("type") ? measure["type"] : measure);
  }
  for (Json& measure : measures) {
    if (!measure.contains("states") || !measure.contains("type") || measure.contains("label")) continue;
    const Json &type = measure["type"], &given = measure["states"],
               states = given.is_array() ? given : Json::array({given});
    if (type.is_string() && unlabelled.count(type) > 1 &&
        std::all_of(states.begin(), states.end(), std::mem_fn(&Json::is_string)))
      measure["label"] = label_of_measure(type, states);
  }
  return measures;
}

std::vector<Choice> read_choices(const Json& list, const Place& place, Faults& faults, Tuning tuning) {
  if (!list.is_array() || list.empty()) {
    faults.add(place, list.is_null() ? "is missing; list at least one plugin"
                                     : "must be a list of at least one plugin, [...]");
    return {};
  }
  if (combinations({{"sweep", list}}) > most_cells) {
    faults.add(place, fmt::format("sweeps over more than {} cells; split the scenario", most_cells));
    return {};
  }
  std::vector<Choice> choices;
  std::set<std::string> labels;
  const Visit add = [&](const Json& one, const Place& at, const std::string& swept) {
    if (tuning == Tuning::refused && find_list(one, "tune"))
      return faults.add(at, R"(cannot be tuned, as filters, controllers and gains can; use "sweep")");
    const std::size_t first = choices.size();
    const auto with_lists = find_list(one, "tune") ? std::make_shared<const Json>(one) : nullptr;
    multiply_out("tune", one, at, "", faults,
                 [&](const Json& value, const Place& where, const std::string& tuned) {
                   auto choice = read_choice(value, where, faults);
                   if (!choice) return;
                   if (!swept.empty()) choice->label += "[" + swept + "]";
                   if (choices.size() > first) choice->label = choices[first].label;
                   choice->tuned = tuned;
                   choice->with_lists = with_lists;
                   choices.push_back(std::move(*choice));
                 });
    if (choices.size() > first && !labels.insert(choices[first].label).second)
      faults.add(
          at, fmt::format(R"(repeats the label '{}'; give it a "label" of its own)", choices[first].label));
  };
  for (std::size_t i = 0; i < list.size(); ++i) multiply_out("sweep", list[i], place / i, "", faults, add);
  return choices;
}

}  // namespace filterbench::host
