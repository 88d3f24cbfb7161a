#include "fields.hpp"

#include <fmt/format.h>

#include <cmath>

#include "distributions.hpp"

namespace filterbench::host {
namespace {

std::string limits_of(const Range& range) {
  const bool below = std::isfinite(range.least), above = std::isfinite(range.most);
  if (below && above) return fmt::format(" from {} to {}", range.least, range.most);
  if (below) return fmt::format(" {} {}", range.excludes_least ? "above" : "of at least", range.least);
  return above ? fmt::format(" of at most {}", range.most) : "";
}

bool is_in(const Json& value, const Range& range) {
  if (!value.is_number()) return false;
  const double number = value;
  return (range.excludes_least ? number > range.least : number >= range.least) && number <= range.most;
}

/// A number or a text, or a list or an object of more.
bool is_formula(const Json& value) {
  return value.is_structured() ? std::all_of(value.begin(), value.end(), is_formula)
                               : value.is_string() || value.is_number();
}

bool fits(const Json& value, const Parameter& parameter) {
  const Range& range = parameter.range;
  const auto is_word = [&](const Json& word) {
    return word.is_string() &&
           (range.choices.empty() || std::ranges::count(range.choices, word.get<std::string>()) > 0);
  };
  const auto is_list_of = [&](auto is_entry) {
    return value.is_array() && !value.empty() && std::all_of(value.begin(), value.end(), is_entry);
  };
  switch (parameter.type) {
    case Type::flag:
      return value.is_boolean();
    case Type::integer:
      return is_in(value, range) && std::floor(value.get<double>()) == value.get<double>();
    case Type::number:
      return is_in(value, range);
    case Type::numbers:
      return is_list_of([&](const Json& entry) { return is_in(entry, range); });
    case Type::text:
    case Type::file:
      return is_word(value);
    case Type::texts:
      return is_list_of(is_word);
    case Type::formulas:
      return is_formula(value) && !value.empty();
    case Type::named_formulas:
    case Type::object:
      return value.is_object() && is_formula(value);
    case Type::filters:
      return is_list_of([](const Json& /*filter*/) { return true; });
    default:
      return true;
  }
}

bool is_list(Type type) { return type == Type::numbers || type == Type::texts || type == Type::formulas; }

/// Null, or an empty list, stands for an optional parameter that is left out.
bool is_given(const Json& object, const Parameter& parameter) {
  if (!object.contains(parameter.name)) return false;
  const Json& value = object[parameter.name];
  return parameter.preset != optional ||
         !(value.is_null() || (is_list(parameter.type) && value == Json::array()));
}

Json check_value(Json value, const Place& place, const Parameter& parameter, Faults& faults) {
  const int before = faults.count();
  if (is_list(parameter.type) && parameter.type != Type::formulas && value.is_primitive())
    value = Json::array({value});
  if (parameter.type == Type::matrix) read_matrix(value, place, faults);
  if (parameter.type == Type::mixture) read_mixture(value, place, faults);
  if (!fits(value, parameter))
    faults.add(place, fmt::format("must be {}, not {}", describe(parameter), excerpt(value)));
  return faults.count() == before ? value : Json();
}

}  // namespace

std::string describe(const Parameter& parameter) {
  const Range& range = parameter.range;
  switch (parameter.type) {
    case Type::flag:
      return "true or false";
    case Type::integer:
      return "an integer" + limits_of(range);
    case Type::number:
      return "a number" + limits_of(range);
    case Type::numbers:
      return "a list of numbers" + limits_of(range);
    case Type::text:
      return range.choices.empty() ? "a string"
                                   : fmt::format("one of \"{}\"", fmt::join(range.choices, "\", \""));
    case Type::file:
      return "a path";
    case Type::texts:
      return "a list of names";
    case Type::matrix:
      return "a matrix";
    case Type::mixture:
      return "a covariance, Gaussian or mixture";
    case Type::formulas:
      return "a formula, or a list or an object of them";
    case Type::named_formulas:
      return "an object of named numbers or formulas";
    case Type::formula_mixture:
      return "a covariance, Gaussian or mixture, of numbers or formulas";
    case Type::object:
      return "an object";
    case Type::gain:
      return "a gain";
    case Type::measure:
      return "a measure";
    case Type::filter:
      return "a filter";
    case Type::filters:
      return "a list of filters";
    case Type::controller:
      return "a controller";
    case Type::system:
      return "a system";
  }
  return "";
}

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
