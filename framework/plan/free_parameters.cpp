#include "free_parameters.hpp"

#include <fmt/format.h>

#include "scenario/fields.hpp"

namespace filterbench::host {
namespace {

using ModelPath = std::vector<std::string>;
using FitVisitor = std::function<void(Json& mark, const PluginSpec& holder, const ModelPath& path)>;

void for_each_fit(Json& value, const PluginSpec& holder, ModelPath& path, const FitVisitor& visit) {
  // A constant may be named "fit".
  if (value.contains("fit") && !path.empty() &&
      (value.size() == 1 && (value["fit"].is_array() || path.back() != "constants")))
    return visit(value, holder, path);
  if (!value.is_structured()) return;
  for (const auto& entry : value.items()) {
    path.push_back(entry.key());
    for_each_fit(entry.value(), holder, path, visit);
    path.pop_back();
  }
}

void for_each_fit(PluginSpec& filter, const FitVisitor& visit) {
  ModelPath path;
  for_each_fit(filter.model, filter, path, visit);
  for (auto& [name, inner] : filter.nested) for_each_fit(inner, visit);
}

/// NaN unless there is one number there.
double number_at(const Json& parameters, const Json::json_pointer& pointer) {
  Json value = parameters.contains(pointer) ? parameters[pointer] : Json();
  while (value.is_array() && value.size() == 1) value = Json(value[0]);
  return value.is_number() ? value.get<double>() : not_a_number;
}

Json resolved_models(const PluginSpec& filter) {
  Json models{{"own", filter.model_spec ? filter.model_spec->parameters : Json()}};
  for (const auto& [name, inner] : filter.nested) models["nested"][name] = resolved_models(inner);
  return models;
}

void take_models(const Json& models, PluginSpec& filter, Faults& faults) {
  if (filter.model_spec) {
    PluginSpec model = *filter.model_spec;
    model.parameters =
        check_fields(models["own"], model.place, model.entry->plugin.declaration.parameters, {}, faults);
    filter.model_spec = std::make_shared<const PluginSpec>(std::move(model));
  }
  for (auto& [name, inner] : filter.nested) take_models(models["nested"][name], inner, faults);
}

}  // namespace

double FreeParameter::value_at(double share) const {
  if (share >= 1) return high;
  return is_logarithmic() ? least() * std::pow(high / least(), share) : std::lerp(low, high, share);
}

double FreeParameter::share_of(double value) const {
  return is_logarithmic() ? std::log(value / least()) / std::log(high / least())
                          : (value - low) / (high - low);
}

double FreeParameter::slope_at(double share) const {
  return is_logarithmic() ? value_at(share) * std::log(high / least()) : high - low;
}

std::vector<FreeParameter> free_parameters_of(const PluginSpec& filter, const PluginSpec& system,
                                              Faults& faults) {
  std::vector<FreeParameter> all;
  PluginSpec copy = filter;
  for_each_fit(copy, [&](const Json& mark, const PluginSpec& holder, const ModelPath& path) {
    Place place = holder.place / "model";
    Json::json_pointer pointer;
    for (const std::string& key : path) place = place / key, pointer /= key;
    const Json& range = mark["fit"];
    if (!range.is_array() || range.size() != 2 || !range[0].is_number() || !range[1].is_number() ||
        range[0] >= range[1])
      return faults.add(place / "fit", "must be [low, high] with low below high, not " + excerpt(range));
    std::string name = fmt::to_string(fmt::join(path, "."));
    if (&holder != &copy) name.insert(0, holder.label + ".");
    FreeParameter& free = all.emplace_back(FreeParameter{name, range[0], range[1]});
    const double own = number_at(system.parameters, pointer), share = free.share_of(own);
    free.start = share > 0 && share < 1 ? own : free.value_at(0.5);
  });
  return all;
}

std::vector<double> starting_values(std::span<const FreeParameter> parameters) {
  std::vector<double> values;
  for (const FreeParameter& parameter : parameters) values.push_back(parameter.start);
  return values;
}

PluginSpec written_with(PluginSpec filter, std::span<const double> values) {
  auto next = values.begin();
  for_each_fit(filter, [&](Json& mark, const PluginSpec&, const ModelPath&) {
    filter.identity.add(mark.dump());
    mark = *next++;
  });
  return filter;
}

std::vector<std::string> differing_places(const PluginSpec& one, const PluginSpec& other) {
  std::vector<std::string> places;
  for (const Json& change : Json::diff(resolved_models(one), resolved_models(other)))
    places.push_back(change["path"]);
  return places;
}

PluginSpec with_values(PluginSpec filter, std::span<const FreeParameter> parameters,
                       std::span<const double> values) {
  Json models = resolved_models(filter);
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (const std::string& place : parameters[i].places) models[Json::json_pointer(place)] = values[i];
  }
  Faults faults;
  take_models(models, filter, faults);
  faults.raise(filter.label);
  return filter;
}

}  // namespace filterbench::host
