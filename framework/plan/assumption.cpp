#include "assumption.hpp"

#include <fmt/format.h>

namespace filterbench::host {
namespace {

/// A model without a "type" lists changes to the true system's parameters.
Json whole_model(const Json& model, const PluginSpec& truth) {
  if (!model.is_object() || model.contains("type")) return model;
  Json whole = truth.resolved();
  const auto& declared = truth.entry->plugin.declaration.parameters;
  for (const auto& [name, value] : model.items()) {
    const auto parameter = std::ranges::find(declared, name, &Parameter::name);
    const bool is_table = parameter != declared.end() && parameter->type != Type::mixture &&
                          value.is_object() && whole[name].is_object() && !value.contains("mean") &&
                          !value.contains("means") && !value.contains("diagonal");
    is_table ? whole[name].update(value) : void(whole[name] = value);
  }
  return whole;
}

std::array<int, 4> sizes_of(const System& system) {
  const Description& described = system.description();
  return {described.states.size(), described.channels.size(), described.controls.size(),
          static_cast<int>(described.known.size())};
}

std::optional<PluginSpec> with_own_model(PluginSpec filter, const PluginSpec& base, const Testbed& testbed,
                                         Planner& planner) {
  if (filter.model.is_null()) return filter;
  Faults& faults = planner.pairing_faults;
  const Place place = filter.place / "model";
  const auto choice = read_choice(whole_model(filter.model, base), place, faults);
  const auto model = choice
                         ? resolve(planner.registry, Kind::system, *choice, faults, planner.scenario.folder)
                         : std::nullopt;
  if (model) planner.insist(*model, [&] { filter.assumed = model->try_build<System>({}, faults); });
  if (!filter.assumed) return std::nullopt;
  if (sizes_of(*filter.assumed) != sizes_of(*testbed.system)) {
    faults.add(place, fmt::format("has {} states, channels, controls and known inputs, but {} has {}",
                                  fmt::join(sizes_of(*filter.assumed), ", "), testbed.spec.label,
                                  fmt::join(sizes_of(*testbed.system), ", ")));
    return std::nullopt;
  }
  if (filter.assumed->description().dt != testbed.system->description().dt) {
    faults.add(place, fmt::format("must have the time step of {}, which sets the clock", testbed.spec.label));
    return std::nullopt;
  }
  filter.model_spec = std::make_shared<const PluginSpec>(*model);
  filter.identity.add(model->identity);
  filter.files += model->files;
  return filter;
}

std::optional<PluginSpec> with_all_models(PluginSpec filter, const PluginSpec& base, const Testbed& testbed,
                                          Planner& planner) {
  auto whole = with_own_model(std::move(filter), base, testbed, planner);
  if (!whole) return std::nullopt;
  for (auto& [name, inner] : whole->nested) {
    auto assuming = with_all_models(inner, whole->model_spec ? *whole->model_spec : base, testbed, planner);
    if (!assuming) return std::nullopt;
    if (assuming->identity.name() != inner.identity.name()) whole->identity.add(assuming->identity.add(name));
    if (assuming->files != inner.files) whole->files += assuming->files;
    inner = std::move(*assuming);
  }
  return whole;
}

}  // namespace

std::optional<PluginSpec> with_assumed_models(PluginSpec filter, const Testbed& testbed, Planner& planner) {
  return with_all_models(std::move(filter), testbed.spec, testbed, planner);
}

}  // namespace filterbench::host
