#include "formulas.hpp"

namespace filterbench::host {
namespace {

void add_leaves(const Json& value, const std::string& place, const std::string& name,
                std::vector<Formula>& leaves) {
  if (value.is_string() || value.is_number()) leaves.push_back(formula_of(value, place, name));
  if (!value.is_structured()) return;
  for (const auto& item : value.items())
    add_leaves(item.value(), place + "/" + item.key(), item.key(), leaves);
}

}  // namespace

Formula formula_of(const Json& value, const std::string& place, const std::string& name) {
  if (!value.is_structured())
    return {value.is_string() ? value.get<std::string>() : value.dump(), place, name};
  Formula whole{"", place, name, value.is_array() ? Formula::list : Formula::object};
  for (const auto& item : value.items())
    whole.parts.push_back(formula_of(item.value(), place + "/" + item.key(), item.key()));
  return whole;
}

std::vector<Formula> formulas_in(const Json& value, const std::string& place) {
  std::vector<Formula> leaves;
  add_leaves(value, place, "", leaves);
  return leaves;
}

}  // namespace filterbench::host
