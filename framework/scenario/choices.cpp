#include "choices.hpp"

#include <fmt/format.h>

#include <set>

namespace filterbench::host {
namespace {

using Keys = std::vector<std::string>;

/// The path to the first {"sweep": ...} among the parameters, those of nested plugins included.
std::optional<Keys> find_sweep(const Json& value) {
  if (!value.is_object()) return std::nullopt;
  if (value.contains("sweep")) return Keys{};
  for (const auto& [key, inner] : value.items()) {
    if (auto path = find_sweep(inner)) {
      path->insert(path->begin(), key);
      return path;
    }
  }
  return std::nullopt;
}

std::string swept_label(const Json& value) {
  if (value.is_string()) return value;
  if (value.contains("label")) return swept_label(value["label"]);
  if (value.contains("type") && (value.size() == 1 || find_sweep(value))) return swept_label(value["type"]);
  return value.dump();
}

void multiply_out(const Json& value, const Place& place, const std::string& swept,
                  std::vector<Choice>& choices, Faults& faults) {
  const auto path = find_sweep(value);
  if (!path) {
    if (auto choice = read_choice(value, place, faults)) {
      if (!swept.empty()) choice->label += "[" + swept + "]";
      choices.push_back(std::move(*choice));
    }
    return;
  }
  Place at = place;
  Json::json_pointer pointer;
  for (const std::string& key : *path) at = at / key, pointer /= key;
  const Json& values = value[pointer]["sweep"];
  if (path->empty() || value[pointer].size() != 1 || !values.is_array() || values.empty()) {
    return faults.add(at,
                      R"(a sweep stands in place of a parameter, as in "particles": {"sweep": [100, 500]})");
  }
  for (std::size_t i = 0; i < values.size() && choices.size() <= most_cells && faults.count() <= 1000; ++i) {
    Json one = value;
    one[pointer] = values[i];
    Place redirected = place;
    redirected.redirect(at, at / "sweep" / i);
    const std::string setting = fmt::format("{}={}", fmt::join(*path, "."), swept_label(values[i]));
    multiply_out(one, redirected, swept.empty() ? setting : fmt::format("{},{}", swept, setting), choices,
                 faults);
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
  if (find_sweep(object)) {
    faults.add(place, "cannot hold a sweep; it must be one plugin");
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

std::vector<Choice> read_choices(const Json& list, const Place& place, Faults& faults) {
  std::vector<Choice> choices;
  if (!list.is_array() || list.empty()) {
    faults.add(place, list.is_null() ? "is missing; list at least one plugin"
                                     : "must be a list of at least one plugin, [...]");
    return choices;
  }
  for (std::size_t i = 0; i < list.size(); ++i) multiply_out(list[i], place / i, "", choices, faults);
  if (choices.size() > most_cells) {
    faults.add(place, fmt::format("sweeps over more than {} cells; split the scenario", most_cells));
    return {};
  }
  std::set<std::string> labels;
  for (const Choice& choice : choices) {
    if (!labels.insert(choice.label).second)
      faults.add(choice.place,
                 fmt::format(R"(repeats the label '{}'; give it a "label" of its own)", choice.label));
  }
  return choices;
}

}  // namespace filterbench::host
