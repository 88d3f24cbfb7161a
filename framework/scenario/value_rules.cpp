#include "value_rules.hpp"

#include <fmt/format.h>

#include <cmath>

namespace filterbench::host {
namespace {

struct ValueRule {
  enum Entry : std::uint8_t { flag, integer, number, text, formula, matrix, mixture, plugin };
  enum Holder : std::uint8_t { one, one_or_list, list, object };

  const char* words;
  Entry entry;
  Holder holder = one;
};

ValueRule rule_of(Type type) {
  using Rule = ValueRule;
  switch (type) {
      // clang-format off
    case Type::flag:            return {"true or false", Rule::flag};
    case Type::integer:         return {"an integer", Rule::integer};
    case Type::number:          return {"a number", Rule::number};
    case Type::numbers:         return {"a list of numbers", Rule::number, Rule::one_or_list};
    case Type::text:            return {"a string", Rule::text};
    case Type::texts:           return {"a list of names", Rule::text, Rule::one_or_list};
    case Type::file:            return {"a path", Rule::text};
    case Type::matrix:          return {"a matrix", Rule::matrix};
    case Type::mixture:         return {"a covariance, Gaussian or mixture", Rule::mixture};
    case Type::formulas:        return {"a formula, or a list or an object of them", Rule::formula};
    case Type::named_formulas:  return {"an object of named numbers or formulas", Rule::formula, Rule::object};
    case Type::formula_mixture: return {"a covariance, Gaussian or mixture, of numbers or formulas", Rule::mixture};
    case Type::object:          return {"an object", Rule::formula, Rule::object};
    case Type::gain:            return {"a gain", Rule::plugin};
    case Type::measure:         return {"a measure", Rule::plugin};
    case Type::filter:          return {"a filter", Rule::plugin};
    case Type::filters:         return {"a list of filters", Rule::plugin, Rule::list};
    case Type::controller:      return {"a controller", Rule::plugin};
    case Type::system:          return {"a system", Rule::plugin};
      // clang-format on
  }
  throw std::logic_error("a parameter has an unknown type");
}

std::string limits_of(const Range& range) {
  const bool below = std::isfinite(range.least), above = std::isfinite(range.most);
  if (below && above) return fmt::format(" from {} to {}", range.least, range.most);
  if (below) return fmt::format(" {} {}", range.excludes_least ? "above" : "of at least", range.least);
  return above ? fmt::format(" of at most {}", range.most) : "";
}

bool is_in(double number, const Range& range) {
  return (range.excludes_least ? number > range.least : number >= range.least) && number <= range.most;
}

/// A number or a text, or a list or an object of more.
bool is_formula(const Json& value) {
  return value.is_structured() ? std::all_of(value.begin(), value.end(), is_formula)
                               : value.is_string() || value.is_number();
}

bool entry_fits(const Json& value, ValueRule::Entry entry, const Range& range) {
  switch (entry) {
    case ValueRule::flag:
      return value.is_boolean();
    case ValueRule::integer:
    case ValueRule::number:
      return value.is_number() && is_in(value, range) &&
             (entry == ValueRule::number || std::floor(value.get<double>()) == value.get<double>());
    case ValueRule::text:
      return value.is_string() &&
             (range.choices.empty() || std::ranges::count(range.choices, value.get<std::string>()) > 0);
    case ValueRule::formula:
      return is_formula(value);
    default:
      return true;
  }
}

Json entry_schema(ValueRule::Entry entry, const Range& range, const Json& plugin) {
  Json number{{"type", entry == ValueRule::integer ? "integer" : "number"}}, text{{"type", "string"}};
  if (std::isfinite(range.least)) number[range.excludes_least ? "exclusiveMinimum" : "minimum"] = range.least;
  if (std::isfinite(range.most)) number["maximum"] = range.most;
  if (!range.choices.empty()) text["enum"] = range.choices;
  switch (entry) {
    case ValueRule::flag:
      return {{"type", "boolean"}};
    case ValueRule::integer:
    case ValueRule::number:
      return number;
    case ValueRule::text:
      return text;
    case ValueRule::matrix:
      return either(number, list_of(list_of(number)));
    case ValueRule::plugin:
      return plugin;
    default:
      return {{"type", {"number", "string", "array", "object"}}};
  }
}

}  // namespace

bool fits(const Json& value, const Parameter& parameter) {
  const ValueRule rule = rule_of(parameter.type);
  const auto is_entry = [&](const Json& entry) { return entry_fits(entry, rule.entry, parameter.range); };
  if (rule.holder == ValueRule::one)
    return is_entry(value) && (rule.entry != ValueRule::formula || !value.empty());
  if (rule.holder == ValueRule::one_or_list && value.is_primitive()) return is_entry(value);
  return (rule.holder == ValueRule::object ? value.is_object() : value.is_array() && !value.empty()) &&
         std::all_of(value.begin(), value.end(), is_entry);
}

bool takes_list(const Parameter& parameter) {
  const ValueRule::Holder holder = rule_of(parameter.type).holder;
  return holder == ValueRule::one_or_list || holder == ValueRule::list;
}

std::string describe(const Parameter& parameter) {
  const ValueRule rule = rule_of(parameter.type);
  if (parameter.type == Type::text && !parameter.range.choices.empty())
    return fmt::format("one of \"{}\"", fmt::join(parameter.range.choices, "\", \""));
  return rule.words + (rule.entry == ValueRule::integer || rule.entry == ValueRule::number
                           ? limits_of(parameter.range)
                           : "");
}

Json schema_of(const Parameter& parameter, const Json& plugin) {
  const ValueRule rule = rule_of(parameter.type);
  Json entry = entry_schema(rule.entry, parameter.range, plugin), list = list_of(entry);
  if (parameter.preset == optional) list.erase("minItems");  // which leaves it out
  switch (rule.holder) {
    case ValueRule::one_or_list:
      return either(entry, list);
    case ValueRule::list:
      return list;
    case ValueRule::object:
      return {{"type", "object"}, {"additionalProperties", entry}};
    default:
      return entry;
  }
}

}  // namespace filterbench::host
