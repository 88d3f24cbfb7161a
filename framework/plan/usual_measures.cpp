#include "usual_measures.hpp"

#include <fmt/format.h>

#include "filterbench/dense_limit.hpp"

namespace filterbench::host {
namespace {

std::string why_no_density(int states, std::span<const PluginSpec* const> filters) {
  if (states > most_dense) return fmt::format("a density takes at most {} states", most_dense);
  for (const PluginSpec* filter : filters) {
    for (const char* key : {"members", "particles"}) {
      const Json count = filter->parameters.value(key, Json());
      if (count.is_number() && count <= states)
        return fmt::format("the {} {} of {} give no density of {} states", count.get<int>(), key,
                           filter->label, states);
    }
  }
  return "";
}

}  // namespace

void drop_densities(std::vector<Choice>& measures, int states, std::span<const PluginSpec* const> filters,
                    Faults& faults) {
  const std::string reason = why_no_density(states, filters);
  const auto needs_density = [](const Choice& choice) {
    return choice.type == "renyi2" || choice.type == "nll";
  };
  if (!reason.empty() && std::erase_if(measures, needs_density) > 0) {
    faults.notes.push_back(
        reason +
        ", so the default measures leave out renyi2, nll and lost; crps scores the spread without one");
  }
}

}  // namespace filterbench::host
