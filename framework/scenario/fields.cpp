#include "fields.hpp"

#include <fmt/format.h>

#include "distributions.hpp"

namespace filterbench::host {
namespace {

/// Null, or an empty list, stands for an optional parameter that is left out.
bool is_given(const Json& object, const Parameter& parameter) {
  if (!object.contains(parameter.name)) return false;
  const Json& value = object[parameter.name];
  const bool may_be_list = takes_list(parameter) || parameter.type == Type::formulas;
  return parameter.preset != optional || !(value.is_null() || (may_be_list && value == Json::array()));
}

Json check_value(Json value, const Place& place, const Parameter& parameter, Faults& faults) {
  const int before = faults.count();

  if (parameter.type == Type::matrix) read_matrix(value, place, faults);
  if (parameter.type == Type::mixture) read_mixture(value, place, faults);
  if (!fits(value, parameter))
    faults.add(place, fmt::format("must be {}, not {}", describe(parameter), excerpt(value)));
  if (takes_list(parameter) && !value.is_array()) value = Json::array({value});
  return faults.count() == before ? value : Json();
}

}  // namespace

Json check_fields(const Json& object, const Place& place, std::span<const Parameter> parameters,
                  std::span<const std::string> other_keys, Faults& faults) {
  if (!object.is_object()) faults.add(place, "must be an object, {...}, not " + excerpt(object));
  std::vector<std::string> known(other_keys.begin(), other_keys.end());
  Json checked = Json::object();
  for (const Parameter& parameter : parameters) {
    known.push_back(parameter.name);
    Json& value = checked[parameter.name];
    if (is_given(object, parameter)) {
      value = check_value(object[parameter.name], place / parameter.name, parameter, faults);
    } else if (!parameter.preset.empty()) {
      value = Json::parse(parameter.preset);
    } else if (object.is_object()) {
      faults.add(place / parameter.name,
                 fmt::format("is missing; give {} ({})", describe(parameter), parameter.help));
    }
  }
  if (!object.is_object()) return checked;
  for (const auto& [key, value] : object.items()) {
    if (std::ranges::count(known, key) == 0) faults.add(place / key, "unknown key; " + suggest(key, known));
  }
  return checked;
}

}  // namespace filterbench::host
