#include "formulas.hpp"

namespace filterbench::host {
namespace {

void visit_leaves(auto& value, const std::string& place, const std::string& key, const auto& visit) {
  if (value.is_string()) return visit(value, Formula{value.template get<std::string>(), place, key});
  if (value.is_number()) return visit(value, Formula{value.dump(), place, key});
  if (!value.is_structured()) return;
  for (const auto& item : value.items())
    visit_leaves(item.value(), place + "/" + item.key(), item.key(), visit);
}

}  // namespace

std::vector<Formula> formulas_in(const Json& value, const std::string& place) {
  std::vector<Formula> formulas;
  visit_leaves(value, place, "",
               [&](const Json& /*leaf*/, const Formula& formula) { formulas.push_back(formula); });
  return formulas;
}

Json with_values(Json value, const std::string& place,
                 const std::function<double(const Formula&)>& evaluate) {
  visit_leaves(value, place, "", [&](Json& leaf, const Formula& formula) {
    if (leaf.is_string()) leaf = evaluate(formula);
  });
  return value;
}

std::vector<Formula> mixture_entries(const Json& value, const std::string& place, std::size_t dimension) {
  const auto part = [&](const std::string& key) { return formulas_in(value[key], place + "/" + key); };
  std::vector<Formula> weights{{"1"}}, means(dimension, {"0"}), covariances;
  if (value.contains("weights")) {
    weights = part("weights"), means = part("means"), covariances = part("covariances");
  } else if (value.is_object()) {
    means = part("mean"), covariances = part("covariance");
  } else {
    covariances = formulas_in(value, place);
  }
  std::vector<Formula> entries;
  for (std::size_t term = 0; term < weights.size(); ++term) {
    entries.push_back(weights[term]);
    std::copy_n(&means[term * dimension], dimension, std::back_inserter(entries));
    std::copy_n(&covariances[term * dimension * dimension], dimension * dimension,
                std::back_inserter(entries));
  }
  return entries;
}

}  // namespace filterbench::host
